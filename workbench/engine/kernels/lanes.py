"""One step of a pass on a few rows at once, as vector instructions.

Numba vectorises a loop only behind checks for overlap, which for so few rows cost more than the arithmetic.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from workbench.engine.arrays import Floats
from workbench.engine.jit import with_stand_in

# More would push a large circuit's values out of the cache.
LANES = 16


def _in_python(out: Floats, at: int, keep: float, weight: float, a: Floats, i: int, b: Floats, j: int) -> bool:
    """`out[at] = keep × out[at] + weight × a[i] × b[j]`, and whether any such product is above zero.

    The arrays are contiguous, with LANES columns. No index is negative.
    """
    product = weight * a[i] * b[j]
    out[at] = keep * out[at] + product
    return bool(product.any())


def _compiled(_typing: Any, out: Any, at: Any, keep: Any, weight: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector, lane = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(32)

        def row(position: int) -> Any:
            data = context.make_array(signature.args[position])(context, builder, given[position]).data
            return builder.gep(builder.bitcast(data, vector.as_pointer()), [given[position + 1]])

        def spread(position: int) -> Any:
            first = builder.insert_element(vector(None), given[position], lane(0))
            return builder.shuffle_vector(first, first, ir.VectorType(lane, LANES)(None))

        product = builder.fmul(builder.fmul(spread(3), builder.load(row(4), align=8)), builder.load(row(6), align=8))
        kept = builder.fmul(spread(2), builder.load(row(0), align=8))
        builder.store(builder.fadd(kept, product), row(0), align=8)
        positive = builder.bitcast(builder.fcmp_ordered(">", product, vector(None)), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", positive, positive.type(0))

    index, number = numba.int64, numba.float64
    return numba.boolean(out, index, number, number, a, index, b, index), generate


multiply_add = with_stand_in(intrinsic(_compiled), _in_python)
