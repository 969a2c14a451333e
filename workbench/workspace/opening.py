"""What opening a circuit, a vtree or a table does to the document."""

import contextlib
import math
from dataclasses import replace

import pandas as pd

import workbench as wb
from workbench.drafts import editing
from workbench.drafts.draft import Draft
from workbench.drafts.finishing import finished, problems
from workbench.drafts.text import moved_comments
from workbench.engine.circuits.circuit import Circuit, variables
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.errors import WorkbenchError, listing
from workbench.engine.graph.vtree import Vtree
from workbench.engine.tables.binning import needs_bins
from workbench.engine.tables.encoding import declaring, encode_column
from workbench.engine.tables.measurements import is_measurement, table_domains
from workbench.engine.tables.pieces import Pieces
from workbench.workspace import named_bins, new_values
from workbench.workspace.document import Data, Document, Settings
from workbench.workspace.preparation import Preparation
from workbench.workspace.tidying import tidied

_MOST_TABLE_STATES = 4096
# With gaps, EM on a large table takes long to settle. With numbers, most of its states would have no row.
_MOST_SPARSE_STATES = 256


def tidy(document: Document) -> tuple[Document, str]:
    """With its table made fit for a circuit, and the words that say how."""
    preparation, notice = tidied(document.preparation, document.require_table().source.frame)
    return document if preparation == document.preparation else with_preparation(document, preparation), notice


def with_preparation(document: Document, preparation: Preparation) -> Document:
    return document.with_data(document.table and document.table.source, document.own_valid, preparation)


def first_circuit(frame: pd.DataFrame, valid: pd.DataFrame | None, preparation: Preparation) -> tuple[str, Circuit]:
    """A model for a table that came without one, and its name. It also has the values that only `valid` has."""
    typed = preparation.numeric(frame)
    if valid is not None:
        frame = frame.copy(deep=False)
        for name in frame.columns.intersection(valid.columns).difference(typed):
            if not (needs_bins(valid[name]) or is_measurement(frame[name])):
                frame[name] = declaring(frame[name], valid[name])
    domains = table_domains(frame, None if valid is None else valid.select_dtypes("number"), numeric=typed)
    numeric = {name: values for name, values in domains.items() if isinstance(values, Pieces)}
    most = _MOST_SPARSE_STATES if numeric or frame.isna().any(axis=None) else _MOST_TABLE_STATES
    if math.prod(map(len, domains.values())) <= most:
        return "full table", wb.full_table(frame, numeric=numeric)
    return "Chow-Liu tree", wb.learn_chow_liu(frame, numeric=numeric).circuit


def modelled(document: Document) -> tuple[Document, str]:
    """With a first circuit for its table, and the words that say what the table needed."""
    document, notice = tidy(document)
    valid = document.valid.frame if document.valid else None
    made = first_circuit(document.require_table().frame, valid, document.preparation)
    return with_circuit(document, *made), notice


def cut_for_circuit(document: Document) -> Document:
    """With its table's numbers in the circuit's bins, if that is all that keeps the two apart."""
    if document.table is None or document.draft is not None:
        return document
    preparation = named_bins.for_circuit(document.preparation, document.table.source.frame, document.circuit)
    if preparation != document.preparation:
        with contextlib.suppress(WorkbenchError):
            cut = with_preparation(document, preparation)
            return document if mismatch(cut.circuit, cut.require_table()) else cut
    return document


def mismatch(circuit: Circuit, data: Data) -> str:
    """Every way in which the columns differ from the circuit's variables, or nothing if it can be trained on them."""
    domains, frame, faults = circuit.vocabulary.domains, data.frame, []
    if absent := [name for name in domains if name not in frame.columns]:
        spare = [name for name in frame.columns if name not in domains]
        others = f" The circuit has no variable for {listing(spare)}." if spare else ""
        faults.append(f"The table has no column for {listing(absent)}.{others}")
    for name in frame.columns.intersection(list(domains)):
        try:
            encode_column(frame[name], domains[name])
        except WorkbenchError as error:
            dtype = frame[name].dtype
            has_bins = dtype != data.source.frame[name].dtype and getattr(dtype, "ordered", False)
            had_bins = bool(named_bins.cuts_of(domains[name]))
            made_for = "other bins" if has_bins and had_bins else "bins" if had_bins else "the unbinned values"
            rebinned = f"The circuit was made for {made_for} of {name!r}. Make a circuit for this data, or Undo."
            faults.append(
                rebinned if has_bins or (had_bins and data.source.frame[name].dtype.kind in "iuf") else str(error)
            )
    return "\n".join([*faults[:6], *([f"{len(faults) - 6} more columns differ."] if faults[6:] else [])])


def _unscorable(circuit: Circuit, valid: Data) -> str:
    return mismatch(circuit, Data(valid.name, new_values.scored(circuit, valid), raw=valid.source))


def _own(document: Document) -> Document:
    """An example's smoothing was chosen for the example, so it does not carry over to the user's files."""
    if document.example is None:
        return document
    return replace(document, example=None).with_settings(smoothing=Settings().smoothing)


def _applies(circuit: Circuit, text: str) -> bool:
    try:
        variables_of(wb.Constraint(text), circuit)
    except WorkbenchError:
        return False
    return True


def with_circuit(document: Document, name: str, circuit: Circuit) -> Document:
    """The table stays even if it does not match. Constraints and a held-out table about other variables go."""
    same = circuit.variables == document.circuit.variables
    stray = not same and document.own_valid and document.valid and _unscorable(circuit, document.valid)
    entries = tuple(entry for entry in document.constraints if same or _applies(circuit, entry.text))
    valid = None if stray else document.valid
    document = replace(_own(document), name=name, circuit=circuit, start=circuit, draft=None, comments=())
    return replace(document, valid=valid, constraints=entries)


def reshaped(document: Document, circuit: Circuit) -> Document:
    """With a circuit made from its own, in which the root and the named nodes can be told again."""
    old, numbers = document.circuit, {name: node for node, name in circuit.names.items()}
    keys = {node: numbers[name] for node, name in old.names.items() if name in numbers}
    keys[old.structure.root] = circuit.structure.root
    comments = document.comments and moved_comments(document.comments, Draft.of(old), Draft.of(circuit), keys)
    return replace(with_circuit(document, document.name, circuit), comments=comments)


def blank(document: Document) -> Document:
    """An empty drawing. The user's own table stays, but an example's goes with it."""
    if document.example is not None:
        document = replace(_own(document).with_data(None, None, Preparation()), constraints=())
    return replace(document, name="drawing", draft=Draft(), comments=()).as_new_work()


def with_draft(document: Document, draft: Draft) -> Document:
    """A drawing becomes the circuit once it is finished."""
    if problems(draft):
        return replace(document, draft=draft)
    circuit, numbers = finished(draft)
    comments = document.comments and moved_comments(document.comments, draft, Draft.of(circuit), numbers)
    return replace(with_circuit(document, document.name, circuit), comments=comments)


def with_vtree(document: Document, vtree: Vtree) -> Document:
    """One with other variables than the circuit's turns the circuit into a drawing."""
    circuit = document.circuit
    if document.draft is None and set(vtree.variables) == set(circuit.vocabulary.positions):
        return replace(document, circuit=circuit.with_vtree(vtree), start=document.start.with_vtree(vtree))
    draft = document.draft or Draft.of(circuit)
    # The vtree's new names are declared as the table has them.
    known = document.table.frame.columns if document.table else ()
    if new := [name for name in vtree.variables if name in known and name not in draft.vocabulary.positions]:
        columns = document.require_table().frame[new]
        declared = variables(table_domains(columns, numeric=document.preparation.numeric(columns)))
        draft = replace(draft, variables=(*draft.variables, *declared))
    return with_draft(document, editing.with_vtree(draft, vtree))


def with_vtree_file(document: Document, name: str, vtree: Vtree) -> Document:
    """Unlike a typed vtree, one that does not fit what is drawn is more likely the wrong file than an edit."""
    draft, names = document.draft, set(vtree.variables)
    if differing := names ^ set(document.circuit.vocabulary.positions) if draft is None else draft.used - names:
        raise WorkbenchError(
            f"{name} and the circuit need the same variables, but only one has {listing(sorted(differing), 6)}. "
            "Open its own circuit first or, to draw one on it, press New in the Edit tab."
        )
    return with_vtree(document, vtree)


def with_table(document: Document, data: Data, *, held_out: bool) -> Document:
    """A training table need not match, since its circuit may be opened next. Corrections stay if its columns do."""
    table, valid = document.table and document.table.source, document.own_valid
    if not held_out:
        document = document.as_new_work()
        if table is not None and set(table.frame.columns) == set(data.frame.columns):
            old_split = document.preparation.old_split and table.stamp.digest == data.stamp.digest
            with contextlib.suppress(WorkbenchError):
                return _own(document.with_data(data, valid, replace(document.preparation, old_split=old_split)))
        stays = table is None or (valid is not None and has_columns_of(valid, data))
        return _own(document.with_data(data, valid if stays else None, Preparation()))
    opened = document.with_data(table, data, document.preparation)
    if opened.valid and (problem := _unscorable(document.circuit, opened.valid)):
        raise WorkbenchError(f"{data.name} cannot be held out for this circuit. {problem}")
    return opened


def has_columns_of(data: Data, other: Data) -> bool:
    return set(data.frame.columns) >= set(other.frame.columns)


def with_held_out_file(document: Document, data: Data) -> Document:
    """Files come in any order, so a circuit that is only left over from before has no say."""
    circuit, table = document.circuit, document.table
    if document.example is not None and not set(circuit.vocabulary.domains) <= set(data.frame.columns):
        return document.with_data(None, data, Preparation())
    if document.draft is None and not (table and mismatch(circuit, table)):
        return with_table(document, data, held_out=True)
    opened = document.with_data(table and table.source, data, document.preparation)
    if table and opened.valid and not has_columns_of(opened.valid, table) and mismatch(circuit, opened.valid):
        absent = listing(table.frame.columns.difference(opened.valid.frame.columns), 6)
        raise WorkbenchError(f"{data.name} cannot be held out for {table.name}, as it has no column for {absent}.")
    return opened
