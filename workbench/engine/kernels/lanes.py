"""The steps of a pass on a few rows at once, as vector instructions. A table has a column, or lane, for each row.

Numba vectorises a loop only behind checks for overlap, which for so few rows cost more than the arithmetic.
Each step is defined in Python, and then as the instructions that do the same. No index may be negative.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from workbench.engine.arrays import Floats, Ints, dual_kernel
from workbench.engine.jit import with_stand_in

MOST_LANES = 64
_WIDTHS = (1, 4, 16, 32, MOST_LANES)
_LANE, _INDEX = ir.IntType(32), ir.IntType(64)


@dual_kernel
def new_table(count: int | np.int64, rows: int, most: int) -> Floats:
    """Zeros, with a lane for each row up to `most`. It starts on a cache line, so that no vector straddles two."""
    width = 1
    for wider in _WIDTHS:
        if width < rows and wider <= most:
            width = wider
    room = np.zeros(count * width + 8)
    skipped = -np.int64(room.ctypes.data) % 64 // 8
    return room[skipped : skipped + count * width].reshape(count, width)


def _sum_terms(table: Floats, at: int, weights: Floats, left: Ints, right: Ints, first: int, end: int) -> None:
    total: Any = 0.0
    for term in range(first, end):
        total = total + weights[term] * table[left[term]] * table[right[term]]
    table[at] = total


def _pass_down(
    slopes: Floats,
    slot: Ints,
    values: Floats,
    cell: int,
    weights: Floats,
    left: Ints,
    right: Ints,
    first: int,
    end: int,
) -> None:
    """Move a cell's slope on to its terms' factors, unless no row passes through it. The constant is given none."""
    slope = slopes[slot[cell]].copy()
    slopes[slot[cell]] = 0.0
    if (slope * values[cell]).any():
        for term in range(first, end):
            weighted = weights[term] * slope
            slopes[slot[left[term]]] += weighted * values[right[term]]
            if right[term]:
                slopes[slot[right[term]]] += weighted * values[left[term]]


def _sum_lanes(weight: float, a: Floats, i: int, b: Floats, j: int, k: int) -> float:
    """Of `weight × a[i] × b[j] × b[k]`, adding one half to the other until one number is left."""
    parts = (weight * a[i] * b[j] * b[k]).tolist()
    while half := len(parts) // 2:
        parts = [parts[lane] + parts[half + lane] for lane in range(half)]
    return float(parts[0])


class _Vectors:
    """Writes the instructions for tables of one width."""

    def __init__(self, builder: Any, width: int) -> None:
        self.builder, self.width, self.type = builder, width, ir.VectorType(ir.DoubleType(), width)

    def entry(self, array: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(array.data, [self.builder.zext(index, _INDEX)]))

    def row(self, table: Any, index: Any) -> Any:
        rows = self.builder.bitcast(table.data, self.type.as_pointer())
        return self.builder.gep(rows, [self.builder.zext(index, _INDEX)])

    def picked(self, vector: Any, lanes: Any) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(_LANE, len(lanes))(list(lanes)))

    def spread(self, number: Any) -> Any:
        return self.picked(self.builder.insert_element(self.type(None), number, _LANE(0)), [0] * self.width)

    def product(self, vector: Any, *rows: Any) -> Any:
        for row in rows:
            vector = self.builder.fmul(vector, self.builder.load(row, align=8))
        return vector

    def add(self, row: Any, vector: Any) -> None:
        self.builder.store(self.builder.fadd(self.builder.load(row, align=8), vector), row, align=8)

    def sum_terms(self, table: Any, at: Any, weights: Any, left: Any, right: Any, first: Any, end: Any) -> None:
        total = cgutils.alloca_once_value(self.builder, self.type(None))
        with cgutils.for_range(self.builder, end, start=first) as loop:
            rows = (self.row(table, self.entry(side, loop.index)) for side in (left, right))
            self.add(total, self.product(self.spread(self.entry(weights, loop.index)), *rows))
        self.builder.store(self.builder.load(total), self.row(table, at), align=8)

    def pass_down(
        self, slopes: Any, slot: Any, values: Any, cell: Any, weights: Any, left: Any, right: Any, first: Any, end: Any
    ) -> None:
        builder, own, zeros = self.builder, self.row(slopes, self.entry(slot, cell)), self.type(None)
        slope = builder.load(own, align=8)
        builder.store(zeros, own, align=8)
        passing = builder.fcmp_unordered("!=", self.product(slope, self.row(values, cell)), zeros)
        anywhere = cgutils.is_true(builder, builder.bitcast(passing, ir.IntType(self.width)))
        with builder.if_then(anywhere), cgutils.for_range(builder, end, start=first) as loop:
            one, other = self.entry(left, loop.index), self.entry(right, loop.index)
            weighted = builder.fmul(self.spread(self.entry(weights, loop.index)), slope)
            self.add(self.row(slopes, self.entry(slot, one)), self.product(weighted, self.row(values, other)))
            with builder.if_then(cgutils.is_true(builder, other)):
                self.add(self.row(slopes, self.entry(slot, other)), self.product(weighted, self.row(values, one)))

    def sum_lanes(self, weight: Any, a: Any, i: Any, b: Any, j: Any, k: Any) -> Any:
        parts = self.product(self.spread(weight), self.row(a, i), self.row(b, j), self.row(b, k))
        half = self.width
        while half := half // 2:
            parts = self.builder.fadd(self.picked(parts, range(half)), self.picked(parts, range(half, 2 * half)))
        return self.builder.extract_element(parts, _LANE(0))


def _step(plain: Callable[..., Any], vectorised: Callable[..., Any]) -> Any:
    """What kernels call. Its tables are all as wide as its first, and the compiled code branches on that width."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        operands = [
            context.make_array(kind)(context, builder, value) if isinstance(kind, numba.types.Array) else value
            for kind, value in zip(signature.args, given, strict=True)
        ]
        table = next(operand for operand in operands if hasattr(operand, "shape"))
        result, done = cgutils.alloca_once(builder, ir.DoubleType()), builder.append_basic_block()
        switch = builder.switch(builder.extract_value(table.shape, 1), done)
        for width in _WIDTHS:
            switch.add_case(width, block := builder.append_basic_block())
            builder.position_at_end(block)
            if (found := vectorised(_Vectors(builder, width), *operands)) is not None:
                builder.store(found, result)
            builder.branch(done)
        builder.position_at_end(done)
        return builder.load(result)

    # Numba reads the number of arguments from this.
    @functools.wraps(vectorised)
    def typed(_typing: Any, *kinds: Any) -> Any:
        widened = (numba.int64 if isinstance(kind, numba.types.Integer) else kind for kind in kinds)
        return numba.float64(*widened), generate

    return with_stand_in(intrinsic(typed), plain)


sum_terms = _step(_sum_terms, _Vectors.sum_terms)
pass_down = _step(_pass_down, _Vectors.pass_down)
sum_lanes = _step(_sum_lanes, _Vectors.sum_lanes)
