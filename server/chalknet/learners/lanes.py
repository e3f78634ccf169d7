"""Eight numbers that a kernel adds, multiplies or divides at once.

A layer of eight units is too short a loop for the compiler to vectorize by itself. With `Lanes` it is
one value, which LLVM maps onto whatever vector registers the processor has. Only kernels can use these.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from chalknet.learners.kernel import inline_kernel

LANES = 8
Lanes = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_PLACES = ir.Constant(_INTEGERS, list(range(LANES)))
_ROUNDER = 1.5 * 2.0**52
"""Adding this rounds to a whole number, and leaves that number in the lowest bits."""
_LOG_2 = math.log(2)


class LanesType(types.Type):  # type: ignore[misc]
    """What numba calls such a value."""

    def __init__(self, name: str, vector: Any) -> None:
        super().__init__(name)
        self.vector = vector


_LANES = LanesType("Lanes", _DOUBLES)
SINGLE_LANES = LanesType("SingleLanes", ir.VectorType(ir.FloatType(), 2 * LANES))
"""Twice as many numbers of half the precision. `single_lanes` loads and stores them."""
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def aligned_zeros(count: int, dtype: type = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no group of lanes straddles two."""
    spare: NDArray[Any] = np.zeros(count + 2 * LANES, dtype)
    skipped = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skipped : skipped + count]


def repeated(builder: Any, value: Any, vector: Any = _DOUBLES) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    if value.type == ir.DoubleType():
        value = builder.fptrunc(value, vector.element)
    one = builder.insert_element(ir.VectorType(value.type, vector.count)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), vector.count)(None))


def _operation(symbol: Callable[..., Any], build: Callable[..., Any]) -> None:
    """Gives `symbol` its meaning between lanes, and between lanes and a float."""
    results = {
        pair: kind
        for kind in (_LANES, SINGLE_LANES)
        for pair in ((kind, kind), (kind, types.float64), (types.float64, kind))
    }
    type_callable(symbol)(lambda _context: lambda left, right: results.get((left, right)))
    for pair in results:
        lower_builtin(symbol, *pair)(
            lambda _, builder, called, args: build(
                builder, *(repeated(builder, arg, called.return_type.vector) for arg in args)
            )
        )


def at_least(lanes: Lanes, low: Lanes) -> Lanes:
    """The larger of the two, lane by lane."""


def at_most(lanes: Lanes, high: Lanes) -> Lanes:
    """The smaller of the two, lane by lane."""


def exceeds(lanes: Lanes, level: Lanes) -> Lanes:
    """1 in each lane that is above `level`, and 0 in the others."""


_operation(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_operation(operator.iadd, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_operation(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_operation(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_operation(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_operation(at_least, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_operation(at_most, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_operation(exceeds, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), a.type))


def instruction(result: Any, *takes: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turns a function that builds LLVM instructions into one that kernels call. An array arrives as its address."""

    def declare(build: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, arg).data if isinstance(kind, types.Array) else arg
                for kind, arg in zip(takes, args, strict=True)
            ]
            return build(builder, *values) or context.get_dummy_value()

        typed = (result(*takes), generate)
        return intrinsic([lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed][len(takes) - 1])

    return declare


_ARRAY, _INDEX, _FLOAT = types.float64[::1], types.int64, types.float64


@instruction(_LANES, _FLOAT)
def every(builder: Any, value: Any) -> Any:
    """`value` in every lane."""
    return repeated(builder, value)


@instruction(_LANES, _ARRAY, _INDEX)
def load(builder: Any, array: Any, at: Any) -> Any:
    """array[at : at + LANES]"""
    return builder.load(builder.bitcast(builder.gep(array, [at]), _DOUBLES.as_pointer()), align=8)


@instruction(_LANES, _ARRAY, _INDEX)
def load_one(builder: Any, array: Any, at: Any) -> Any:
    """array[at] in every lane."""
    return repeated(builder, builder.load(builder.gep(array, [at])))


@instruction(types.none, _ARRAY, _INDEX, _LANES)
def store(builder: Any, array: Any, at: Any, lanes: Any) -> None:
    """array[at : at + LANES] = lanes"""
    builder.store(lanes, builder.bitcast(builder.gep(array, [at]), _DOUBLES.as_pointer()), align=8)


@instruction(_LANES, _LANES, _INDEX)
def first(builder: Any, lanes: Any, count: Any) -> Any:
    """The first `count` lanes, then zeros."""
    return builder.select(builder.icmp_signed("<", _PLACES, repeated(builder, count)), lanes, _DOUBLES(None))


@instruction(_LANES, _ARRAY, _INDEX)
def column(builder: Any, array: Any, at: Any) -> Any:
    """array[at : at + LANES² : LANES]"""
    lanes = _DOUBLES(None)
    for place in range(LANES):
        value = builder.load(builder.gep(array, [builder.add(at, at.type(LANES * place))]))
        lanes = builder.insert_element(lanes, value, ir.IntType(32)(place))
    return lanes


@instruction(_LANES, _LANES, _INDEX, _FLOAT)
def with_lane(builder: Any, lanes: Any, place: Any, value: Any) -> Any:
    """`lanes` with `value` at `place`."""
    chosen = builder.icmp_signed("==", _PLACES, repeated(builder, place))
    return builder.select(chosen, repeated(builder, value), lanes)


@instruction(_FLOAT, _LANES)
def total(builder: Any, lanes: Any) -> Any:
    """The sum of the lanes, by halves."""
    for half in (4, 2, 1):
        upper = ir.VectorType(ir.IntType(32), LANES)([place ^ half for place in range(LANES)])
        lanes = builder.fadd(lanes, builder.shuffle_vector(lanes, lanes, upper))
    return builder.extract_element(lanes, ir.IntType(32)(0))


@instruction(_LANES, _LANES)
def root(builder: Any, lanes: Any) -> Any:
    """Square roots."""
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f64"), [lanes])


@instruction(_LANES, _LANES)
def _power_of_two(builder: Any, rounded: Any) -> Any:
    """2ᵏ from k + _ROUNDER, by writing k into the exponent's bits."""
    exponent = builder.add(builder.bitcast(rounded, _INTEGERS), _INTEGERS([1023] * LANES))
    return builder.bitcast(builder.shl(exponent, _INTEGERS([52] * LANES)), _DOUBLES)


@inline_kernel
def tanh(x: Lanes, gain: float) -> Lanes:
    """tanh(gain · x) to within 2 × 10⁻¹⁵, with a single division.

    Write 2 gain · x = k ln 2 + r. Then tanh is (2ᵏ eʳ − 1) / (2ᵏ eʳ + 1), and Padé's approximant
    of degree 5 gives eʳ as (even + odd) / (even − odd).
    """
    held = at_most(at_least(x, -20 / gain), 20 / gain)
    rounded = held * (2 * gain / _LOG_2) + _ROUNDER
    r = held * (2 * gain) - (rounded - _ROUNDER) * _LOG_2
    square, power = r * r, _power_of_two(rounded)
    even = 1.0 + square * (1 / 9 + square * (1 / 1008))
    odd = r * 0.5 + (r * square) * (1 / 72 + square * (1 / 30240))
    return ((power - 1.0) * even + (power + 1.0) * odd) / ((power + 1.0) * even + (power - 1.0) * odd)
