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

_WIDTHS = (1, 4, 16, 64)
_LANE = ir.IntType(32)


@dual_kernel
def new_table(count: int, rows: int, most: int) -> Floats:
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


def _multiply_add(out: Floats, at: int, weight: float, a: Floats, i: int, b: Floats, j: int) -> None:
    out[at] += weight * a[i] * b[j]


def _sum_lanes(weight: float, a: Floats, i: int, b: Floats, j: int, k: int) -> float:
    parts = (weight * a[i] * b[j] * b[k]).tolist()
    while half := len(parts) // 2:
        parts = [parts[lane] + parts[half + lane] for lane in range(half)]
    return float(parts[0])


class _Vectors:
    """Writes the instructions for tables of one width."""

    def __init__(self, builder: Any, width: int) -> None:
        self.builder, self.width, self.type = builder, width, ir.VectorType(ir.DoubleType(), width)

    def entry(self, array: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(array.data, [index]))

    def row(self, table: Any, index: Any) -> Any:
        rows = self.builder.bitcast(table.data, self.type.as_pointer())
        return self.builder.gep(rows, [self.builder.zext(index, ir.IntType(64))])

    def picked(self, vector: Any, lanes: Any) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(_LANE, len(lanes))(list(lanes)))

    def product(self, weight: Any, *rows: Any) -> Any:
        product = self.picked(self.builder.insert_element(self.type(None), weight, _LANE(0)), [0] * self.width)
        for row in rows:
            product = self.builder.fmul(product, self.builder.load(row, align=8))
        return product

    def add(self, row: Any, vector: Any) -> None:
        self.builder.store(self.builder.fadd(self.builder.load(row, align=8), vector), row, align=8)

    def sum_terms(self, table: Any, at: Any, weights: Any, left: Any, right: Any, first: Any, end: Any) -> None:
        total = cgutils.alloca_once_value(self.builder, self.type(None))
        with cgutils.for_range(self.builder, end, start=first) as loop:
            rows = (self.row(table, self.entry(side, loop.index)) for side in (left, right))
            self.add(total, self.product(self.entry(weights, loop.index), *rows))
        self.builder.store(self.builder.load(total), self.row(table, at), align=8)

    def multiply_add(self, out: Any, at: Any, weight: Any, a: Any, i: Any, b: Any, j: Any) -> None:
        self.add(self.row(out, at), self.product(weight, self.row(a, i), self.row(b, j)))

    def sum_lanes(self, weight: Any, a: Any, i: Any, b: Any, j: Any, k: Any) -> Any:
        parts, half = self.product(weight, self.row(a, i), self.row(b, j), self.row(b, k)), self.width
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
multiply_add = _step(_multiply_add, _Vectors.multiply_add)
sum_lanes = _step(_sum_lanes, _Vectors.sum_lanes)
