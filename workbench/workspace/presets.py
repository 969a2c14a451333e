"""The documents that a workbench opens on: the examples, and whatever was passed to `Workbench`."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import workbench as wb
from workbench.drafts.text import parse_commented
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.examples import EXAMPLES
from workbench.engine.constraints.constraint import Constraint, Constraints, as_constraints
from workbench.engine.constraints.lowering import lower, variables_of
from workbench.engine.errors import WorkbenchError, check_choice, listing
from workbench.engine.graph.weighted import check_circuit, is_distribution
from workbench.engine.tables.encoding import Table, as_frame, encode
from workbench.workspace import named_bins
from workbench.workspace.document import Data, Document, Entry, Settings
from workbench.workspace.opening import blank, first_circuit, with_draft, with_table
from workbench.workspace.preparation import Preparation
from workbench.workspace.tidying import tidied

BERKELEY = "berkeley"
NAMES = (BERKELEY, *EXAMPLES)
_SAMPLE_ROWS = 2000

# A factorised circuit has every independence already, so it gets constraints on its marginals.
_MARGINALS = ("P(F1=1) = P(F2=1)", "P(C=1) = 0.5")
_SUGGESTIONS = {
    BERKELEY: ("admit _|_ gender", "admit _|_ gender | dept"),
    "mixture": ("P(X1=1) = 0.5", "X1 _|_ X2"),
    "canonical": ("X1 _|_ X2", "X1 _|_ X2 | X3", "X1 _|_ X3 | X2=1"),
    "rainbow": ("Rain _|_ Sun", "P(Rbow=1) = 0.1"),
    "factorized": _MARGINALS,
    "factorized-class-on-top": _MARGINALS,
    "naive-bayes": ("C _|_ F1", "F2 _|_ F3", "P(C=1 | F4=1) = 0.5"),
    "asia": ("lung _|_ bronc", "P(dysp | do(bronc=yes)) = P(dysp | do(bronc=no))"),
    "lawn": ("P(wet=1 | rain=1) = 0.7", "rain _|_ wet"),
}


def sample_of(name: str, circuit: Circuit, seed: int = 0) -> Data:
    return Data(f"sample of {name}", circuit.sample(_SAMPLE_ROWS, seed=seed))


def suggestions(example: str) -> tuple[Entry, ...]:
    return tuple(Entry(text, on=False) for text in _SUGGESTIONS.get(example, ()))


def example_document(name: str) -> Document:
    check_choice("The example", name, NAMES)
    if name == BERKELEY:
        table = Data("Berkeley admissions", wb.dataset(BERKELEY))
        # Without smoothing, the price of an independence is exactly the mutual information.
        title, circuit, settings = "full table", wb.full_table(table.frame), Settings(smoothing=0.0)
    else:
        title, circuit, settings = name, wb.example(name), Settings()
        table = sample_of(name, circuit)
    return Document(title, circuit, circuit, table, constraints=suggestions(name), settings=settings, example=name)


def first_document(
    circuit: Circuit | None, table: Table, valid: Table = None, constraints: Sequence[Constraint] = ()
) -> tuple[Document, str]:
    """A table alone gets a circuit, and the text tells what it needed. With neither, it is the Berkeley example."""
    if circuit is None and table is None:
        return example_document(BERKELEY), ""
    if circuit is None:
        raw = Data("your table", as_frame(table).copy())
        rules, remark = tidied(Preparation(), raw.frame)
        for binned in named_bins.for_constraints(rules, raw.frame, [each.text for each in constraints]):
            with contextlib.suppress(WorkbenchError):
                document = _modelled(raw, valid, binned)
                with_constraints(document, constraints, on=True)
                return document, f"Binned {listing(binned.rules, 12)}, since a constraint names a bin. {remark}".strip()
        return _modelled(raw, valid, rules.fitted(raw.frame, None)), remark
    if not isinstance(circuit, Circuit):
        check_circuit(circuit)
    if table is None:
        return Document("your circuit", circuit, circuit), ""
    frame = as_frame(table, list(circuit.vocabulary.domains)).copy()
    preparation = named_bins.for_circuit(Preparation(), frame, circuit)
    data = Data("your table", frame).prepared(preparation)
    encode(data.frame, circuit.vocabulary.domains)
    return Document("your circuit", circuit, circuit, data, preparation=preparation), ""


def _modelled(raw: Data, valid: Table, preparation: Preparation) -> Document:
    data = raw.prepared(preparation)
    held_out = None if valid is None else Data("", as_frame(valid)).prepared(preparation).frame
    name, circuit = first_circuit(data.frame, held_out, preparation)
    return Document(name, circuit, circuit, data, preparation=preparation)


def with_constraints(document: Document, constraints: Constraints, *, on: bool) -> Document:
    for given in as_constraints(constraints):
        variables_of(given, document.circuit)  # Raises if it names what this circuit lacks.
        if is_distribution(document.circuit):
            lower(given, document.circuit)
        document = document.adding(replace(Entry.of(given), on=on))
    return document


def with_options(document: Document, valid: Table, drawing: str | None, **settings: Any) -> Document:
    """Settings that are None keep their defaults."""
    given = {name: value for name, value in settings.items() if value is not None}
    document = replace(document, settings=replace(document.settings, **given).checked())
    if valid is not None:
        document = with_table(document, Data("your held-out rows", as_frame(valid).copy()), held_out=True)
    if drawing is None:
        return document
    draft, comments = parse_commented(drawing)
    return with_draft(replace(blank(document), comments=comments), draft)
