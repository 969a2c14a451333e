"""DataFrames to arrays of codes, and back."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Codes, Floats
from workbench.engine.errors import (
    LimitError,
    WorkbenchError,
    check_choice,
    listing,
    repeats,
    shorten,
    suggestion,
    warn,
)
from workbench.engine.tables import kin
from workbench.engine.tables.frames import in_pandas, widened
from workbench.engine.tables.numbers import Densities, numbers_in, ranges_in
from workbench.engine.tables.pieces import Pieces
from workbench.engine.tables.values import BOOLEAN, MAX_VALUES, Domains, Ordered, Value, ValueFinder, in_order, plain

# A pandas, Polars or Arrow frame, or anything two-dimensional that one can be made from.
Table = Any
_MOST_AT_ONCE = 2**22


def default_names(count: int) -> list[str]:
    return [f"X{number}" for number in range(1, count + 1)]


def as_frame(table: Table, names: Sequence[str] | None = None) -> pd.DataFrame:
    """A DataFrame with distinct text column names. Unnamed columns are `names` in order, else X1..Xn."""
    table = in_pandas(table)
    frame = table if isinstance(table, pd.DataFrame) else _new_frame(table)
    labels = frame.columns.tolist()
    columns, numbered = [str(label) for label in labels], labels == list(range(len(labels)))
    if numbered and (names is None or not set(names) <= set(columns)):
        if names is not None and len(names) != len(columns):
            raise WorkbenchError(
                f"The table has {len(columns)} unnamed columns, but there are {len(names)} variables "
                f"({listing(names)}). Give one column for each, or name the columns."
            )
        columns = default_names(len(columns)) if names is None else list(names)
    if repeated := repeats(columns):
        raise WorkbenchError(f"The table has more than one column called {listing(repeated)}. Rename them.")
    return frame if columns == labels else frame.set_axis(columns, axis=1)


def _new_frame(table: Table) -> pd.DataFrame:
    problem = f"Expected a table (a DataFrame or a 2-D array), not {shorten(repr(table))}."
    if isinstance(table, str) or hasattr(table, "__fspath__"):
        raise WorkbenchError(f"{problem} Read a file with read_table first.")
    try:
        is_records = isinstance(table, dict) or (isinstance(table, list) and isinstance(table[0], dict))
        if is_records or np.ndim(table) == 2:
            return pd.DataFrame(table, copy=False)
    except (ValueError, TypeError, IndexError) as error:
        raise WorkbenchError(problem) from error
    raise WorkbenchError(problem)


def distinct_cells(column: pd.Series) -> tuple[Any, list[Value]]:
    """Each row's position among the distinct cells, with −1 for a gap, and those cells."""
    try:
        positions, cells = pd.factorize(widened(column))
    except TypeError:
        raise WorkbenchError(f"Column {column.name!r} holds lists or the like; use numbers or text.") from None
    return positions, [plain(cell) for cell in cells]


def known_values(column: pd.Series, cells: Sequence[Value] | None = None) -> tuple[Value, ...]:
    """Its categories, or else in order its distinct `cells` and any that `hold_out` left in the other part."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = dict.fromkeys(plain(category) for category in widened(column).cat.categories)
        return Ordered(categories) if column.dtype.ordered else tuple(categories)
    cells = distinct_cells(column)[1] if cells is None else cells
    return in_order([*cells, *kin.lacking(column, cells)])


def column_values(column: pd.Series) -> tuple[Value, ...]:
    """A column's variable: Boolean if it holds only 0 or 1, else its known values."""
    values = known_values(column)
    if set(values) <= set(BOOLEAN):
        return BOOLEAN
    if len(values) > MAX_VALUES:
        raise LimitError(
            f"Column {column.name!r} has {len(values):,} values; the limit is {MAX_VALUES:,}. Bin or drop it."
        )
    report_near_twins(str(column.name), values)
    return values


def report_near_twins(name: str, values: Sequence[Value]) -> None:
    keys = [str(value).strip().casefold() for value in values]
    counts = Counter(keys)
    twins = [repr(value) for value, key in zip(values, keys, strict=True) if counts[key] > 1]
    if twins:
        warn(
            f"Column {name!r} has labels that differ only in case or spacing: {listing(twins)}. "
            "They are kept apart; respell them if they mean the same."
        )


def domains_of(frame: pd.DataFrame, valid: pd.DataFrame | None = None) -> dict[str, tuple[Value, ...]]:
    """Each column's values, with any that only the held-out rows have."""
    if frame.shape[1] == 0:
        raise WorkbenchError("The table has no columns. Give it at least one.")
    return {
        name: column_values(declaring(cells, valid[name]) if valid is not None and name in valid else cells)
        for name, cells in frame.items()
    }


def declaring(cells: pd.Series, held_out: pd.Series) -> pd.Series:
    """As categories that include any values which only the held-out column has."""
    known = known_values(cells)
    finder = ValueFinder(BOOLEAN if set(known) <= set(BOOLEAN) else known)
    unseen = [value for value in distinct_cells(held_out)[1] if finder.find(value) is None]
    if not unseen:
        return cells
    values = pd.Index(in_order([*known, *unseen]), object)
    return widened(cells).astype(object).map(plain, na_action="ignore").astype(pd.CategoricalDtype(values))


def encode(table: Table, domains: Domains) -> Codes:
    """For counting: a number is its piece, or MISSING if pieces overlap. One that no piece holds is refused."""
    frame = as_frame(table, list(domains))
    codes, offsets, _ = read_cells(frame, domains)
    if offsets is not None and (offsets == -np.inf).any():
        for name, values in domains.items():
            if isinstance(values, Pieces) and values.disjoint:
                numbers = numbers_in(frame[name], values)[0]
                if len(outside := numbers[(values.locate(numbers) == MISSING) & ~np.isnan(numbers)]):
                    raise WorkbenchError(
                        f"Column {name!r} holds {outside[0]:g}, which is in none of its pieces: {listing(values)}. "
                        "Widen them, or correct or blank those cells."
                    )
    return codes


def read_cells(
    table: Table, domains: Domains, unknown: str | None = None, *, ranges: bool = False
) -> tuple[Codes, Floats | None, tuple[Densities, ...]]:
    """The fields of `Rows`, with one column of codes per variable, matched by name. Other columns are ignored.

    `unknown` is for callers that offer `log_prob`'s option of that name. With `ranges`, a number's cell may name one.
    """
    if unknown is not None:
        check_choice("unknown", unknown, ("error", "missing"))
    frame = as_frame(table, list(domains))
    absent = [name for name in domains if name not in frame.columns]
    if absent:
        spare = [name for name in frame.columns if name not in domains]
        others = f" Its other columns are {listing(spare)}.{suggestion(absent[0], spare)}" if spare else ""
        raise WorkbenchError(
            f"The table has no column for {listing(absent)}.{others} "
            "Rename the columns, or add empty ones to have those variables summed out."
        )
    # Taking pandas' columns one by one would cost as much as evaluating a small circuit.
    if frame.size <= _MOST_AT_ONCE and frame.columns.tolist() == list(domains) and set(domains.values()) == {BOOLEAN}:
        bits = _bits(frame.to_numpy())
        if bits is not None:
            return np.asfortranarray(bits, np.int16), None, ()
    codes = np.empty((len(frame), len(domains)), np.int16, order="F")
    strays: dict[str, list[Value]] = {}
    offsets, densities, blanked = None, [], []
    for position, (name, values) in enumerate(domains.items()):
        if isinstance(values, Pieces):
            numbers, unseen = numbers_in(frame[name], values)
            spans, places = ranges_in(frame[name], unseen if ranges else [])
            unseen = [cell for cell in unseen if cell not in spans]
            codes[:, position], heights = (MISSING, None) if spans else _located(numbers, values)
            if heights is None:
                densities.append(Densities(position, values, numbers, None, tuple(spans.values()), places))
            else:
                offsets = heights if offsets is None else offsets + heights
        else:
            codes[:, position], unseen = _matched(frame[name], values)
        if unseen:
            if unknown != "missing":
                raise _refusal(name, unseen, values, ', or give unknown="missing" to sum them out' if unknown else "")
            strays[name] = unseen
            gaps = codes[:, position] == MISSING
            if isinstance(values, Pieces):
                gaps = np.isnan(numbers) & (places is None or places == MISSING)
            blanked.append(gaps & frame[name].notna().to_numpy())
    if strays:
        warn(_summed_out(np.column_stack(blanked), strays))
    return codes, offsets, tuple(densities)


def _located(numbers: Floats, pieces: Pieces) -> tuple[Any, Floats | None]:
    """Each number's piece, and its log-density there. Overlapping pieces give neither."""
    if not pieces.disjoint:
        return np.full(len(numbers), MISSING, np.int16), None
    codes = pieces.locate(numbers)
    return codes.astype(np.int16), np.where(np.isnan(numbers), 0.0, pieces.log_density_in(numbers, codes))


def _summed_out(cells: Any, strays: dict[str, list[Value]]) -> str:
    count, rows = int(cells.sum()), int(cells.any(axis=1).sum())
    where = "; ".join(f"{listing(map(repr, values), 3)} in {name!r}" for name, values in list(strays.items())[:6])
    return (
        f"{count:,} {'cell' if count == 1 else 'cells'} in {rows:,} {'row' if rows == 1 else 'rows'} had a value that "
        f"the circuit lacks, and {'was' if count == 1 else 'were'} summed out: {where}{'; …' * (len(strays) > 6)}."
    )


def _bits(cells: Any) -> Any:
    """The codes of an array of 0, 1 and NaN, or None if it holds anything else."""
    if cells.dtype.kind not in "biuf":
        return None
    ones, gaps = cells == 1, cells != cells
    return ones.view(np.int8) - gaps.view(np.int8) if (ones | gaps | (cells == 0)).all() else None


def _matched(column: pd.Series, values: tuple[Value, ...]) -> tuple[Any, list[Value]]:
    """Its codes, and the cells that are none of the values. Those are coded as missing."""
    if isinstance(values, Pieces):
        numbers, unseen = numbers_in(column, values)
        return _located(numbers, values)[0], unseen
    if values == BOOLEAN and isinstance(column.dtype, np.dtype) and (bits := _bits(column.to_numpy())) is not None:
        return bits, []
    positions, cells = distinct_cells(column)
    finder = ValueFinder(values)
    found = [finder.find(cell) for cell in cells]
    codes = np.array([MISSING if code is None else code for code in found] + [MISSING], np.int16)[positions]
    return codes, [cell for cell, code in zip(cells, found, strict=True) if code is None]


def _strangers(name: object, unseen: list[Value], values: tuple[Value, ...]) -> str:
    takes = "it takes finite numbers" if isinstance(values, Pieces) else f"its known values are {listing(values)}"
    return f"Column {name!r} holds {listing(map(repr, unseen), 5)}, but {takes}."


def _refusal(name: object, unseen: list[Value], values: tuple[Value, ...], otherwise: str = "") -> WorkbenchError:
    if isinstance(values, Pieces) and not otherwise and ranges_in(pd.Series(unseen), unseen)[0]:
        otherwise = ". If they are bins, give the numbers instead, or make the circuit from the binned table"
    elif not isinstance(values, Pieces) and values != BOOLEAN and all(isinstance(cell, int | float) for cell in unseen):
        if all(isinstance(value, int | float) for value in values):
            otherwise += f". To allow any number, give a learner numeric={[name]!r}"
        elif len(ranges_in(pd.Series(values), list(values))[0]) == len(values):
            otherwise += ". If those values are bins, cut this column at the same places first"
    problem = _strangers(name, unseen, values) + suggestion(unseen[0], () if isinstance(values, Pieces) else values)
    return WorkbenchError(f"{problem} Correct or blank those cells{otherwise}.")


def encode_column(column: pd.Series, values: tuple[Value, ...], *, unseen_is_missing: bool = False) -> Any:
    codes, unseen = _matched(column, values)
    if unseen and not unseen_is_missing:
        raise _refusal(column.name, unseen, values)
    if unseen:
        warn(f"{_strangers(column.name, unseen, values)} Those cells are treated as missing.")
    return codes


def decode(codes: Codes, domains: Domains, random: np.random.Generator | None = None) -> pd.DataFrame:
    """With `random`, a piece gives a number drawn from it."""
    return pd.DataFrame(
        {name: decode_column(codes[:, at], values, random) for at, (name, values) in enumerate(domains.items())}
    )


def decode_column(codes: Any, values: tuple[Value, ...], random: np.random.Generator | None = None) -> Any:
    if isinstance(values, Pieces) and random is not None:
        numbers = np.where(codes == MISSING, np.nan, values.draw(codes, random))
        return numbers.astype(np.int64) if values.whole and (np.abs(numbers) < 2**63).all() else numbers
    mixed = len({isinstance(value, str) for value in values}) > 1
    lookup = pd.Series(list(values), dtype=object if mixed else None)
    return pd.api.extensions.take(lookup.values, codes, allow_fill=True)
