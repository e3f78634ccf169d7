"""Sixteen single-precision numbers at once: twelve feature maps fit in one value. See `lanes`."""

from typing import Any

from llvmlite import ir
from numba import types

from chalknet.learners.kernel import inline_kernel
from chalknet.learners.lanes import SINGLE_LANES, Lanes, at_least, at_most, instruction, repeated

WIDTH = 16
_VECTOR, _ARRAY = SINGLE_LANES.vector, types.float32[::1]


def _group(builder: Any, array: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(array, [at]), _VECTOR.as_pointer())


@instruction(SINGLE_LANES, types.float64)
def every(builder: Any, value: Any) -> Any:
    """`value` in every lane."""
    return repeated(builder, value, _VECTOR)


@instruction(SINGLE_LANES, _ARRAY, types.int64)
def load(builder: Any, array: Any, at: Any) -> Any:
    """array[at : at + WIDTH]"""
    return builder.load(_group(builder, array, at), align=4)


@instruction(SINGLE_LANES, _ARRAY, types.int64)
def load_one(builder: Any, array: Any, at: Any) -> Any:
    """array[at] in every lane."""
    return repeated(builder, builder.load(builder.gep(array, [at])), _VECTOR)


@instruction(types.none, _ARRAY, types.int64, SINGLE_LANES)
def store(builder: Any, array: Any, at: Any, lanes: Any) -> None:
    """array[at : at + WIDTH] = lanes"""
    builder.store(lanes, _group(builder, array, at), align=4)


@instruction(SINGLE_LANES, SINGLE_LANES, SINGLE_LANES)
def fold(builder: Any, left: Any, right: Any) -> Any:
    """The sums of neighboring lanes, left's and then right's. Four rounds turn 16 values into their 16 totals."""
    places = ir.VectorType(ir.IntType(32), WIDTH)
    return builder.fadd(*(builder.shuffle_vector(left, right, places([*range(odd, 2 * WIDTH, 2)])) for odd in (0, 1)))


@inline_kernel
def tanh(s: Lanes) -> Lanes:
    """To within 10⁻⁵: nine terms of Lambert's continued fraction, which passes 1 at about 6.3."""
    x = at_most(at_least(s, -7.0), 7.0)
    square = x * x
    above = 34459425.0 + square * (4729725.0 + square * (135135.0 + square * (990.0 + square)))
    below = 34459425.0 + square * (16216200.0 + square * (945945.0 + square * (13860.0 + square * 45.0)))
    return at_most(at_least(x * above / below, -1.0), 1.0)
