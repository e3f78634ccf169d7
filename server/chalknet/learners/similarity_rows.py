"""The Gram matrix a row at a time, for problems whose whole matrix would not fit in memory.

Each entry is computed in one fixed order of operations, wherever it falls in a row. So a row from the
cache equals a fresh one bit for bit, and what the cache holds never changes a result.

>>> points = np.array([[0.0], [1.0]])
>>> weighted_sums(SimilarityParams(kernel="polynomial"), points, points, np.array([1.0, -1.0])).tolist()
[0.0, -3.0]
"""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.kernel import kernel
from chalknet.learners.similarity import SimilarityParams, gram_diagonal

MOST_CACHED = 32_000_000
"""Entries of 8 bytes."""
CACHED_PER_FEATURE = 640_000
"""With few features, computing a row again is as quick as fetching it from main memory."""

_BLOCK = 576
"""Not a power of two, which would put every column in the same lines of the processor's cache."""
_HAND, _RETIRED = 0, 1
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))
_ROUNDER = 1.5 * 2.0**52
_LOG2_E, _LN_2 = 1 / math.log(2), math.log(2)

Form = tuple[float, int]
"""A kernel function for compiled code: 1/(2σ²) or 0 if it is not Gaussian, and the degree or 0."""


def form_of(params: SimilarityParams) -> Form:
    gamma = 0.5 / params.sigma**2 if params.kernel == "gaussian" else 0.0
    return gamma, params.degree if params.kernel == "polynomial" else 0


def entry_cost(features: int) -> int:
    """Roughly how many multiplications one kernel value takes."""
    return features + 12


def weighted_sums(params: SimilarityParams, x: Floats, sources: Floats, weights: Floats) -> Floats:
    """Σₛ weightₛ K(x, sourceₛ) for each row of `x`."""
    if params.kernel == "linear":
        return x @ (weights @ sources)
    sums, block = np.zeros(len(x)), _BLOCK if x.shape[1] < 32 else _BLOCK // 2
    scratch = np.empty((x.shape[1] + 1, block))
    _add_rows(
        np.require(x, np.float64, ["C", "W"]),
        np.arange(len(x)),
        sources.copy(),
        weights.copy(),
        form_of(params),
        scratch,
        sums,
    )
    return sums


class RowCache:
    """Rows of the Gram matrix among the members of a working set, in bounded memory."""

    def __init__(self, params: SimilarityParams, x: Floats) -> None:
        self._x, self._diagonal, self._column_memory = x, gram_diagonal(params, x), np.empty(x.size)
        count, features = x.shape
        self._memory = np.empty(max(min(count * count, CACHED_PER_FEATURE * features, MOST_CACHED), 2 * count))
        self._working = np.zeros(count, bool)
        self.members: Ints = np.empty(0, np.int64)
        self.slot_of: Ints = np.empty(0, np.int64)

    def serve(self, working: Flags) -> None:
        """Turn to this working set. If it is part of the last one, the rows that are known are kept."""
        if np.array_equal(working, self._working):
            return
        members = np.flatnonzero(working)
        size = len(members)
        slots = min(max(size, 2), len(self._memory) // size)
        slot_of, owners = np.full(size, -1), np.full(slots, -1)
        kept = np.flatnonzero(working[self.members])
        old_slots = self.slot_of[kept]
        known = np.flatnonzero((old_slots >= 0) & (len(kept) == size))
        known = known[np.argsort(old_slots[known])]
        _narrow_rows(self._memory, len(self.members), old_slots[known], kept)
        slot_of[known], owners[: len(known)] = np.arange(len(known)), known
        self._working, self.members = working.copy(), members
        self.columns: Floats = self._column_memory[: size * self._x.shape[1]].reshape(-1, size)
        _gather_columns(self._x, members, self.columns)
        self.diagonal = self._diagonal[members]
        self.rows = self._memory[: slots * size].reshape(slots, size)
        self.slot_of = slot_of
        self.owners: Ints = owners
        self.recent: Flags = owners >= 0
        self.turnover: Ints = np.zeros(2 + slots, np.int64)
        """The slot whose turn is next, how many are retired, and then which."""


def _fused(_context: object, _a: object, _b: object, _c: object) -> tuple[Any, Any]:
    """a b + c, as one instruction where the processor has it. Fast-math would fuse too, but not the same everywhere."""

    def build(_target: Any, builder: Any, _signature: Any, values: Any) -> Any:
        double = values[0].type
        declared = builder.module.declare_intrinsic("llvm.fmuladd", [double], ir.FunctionType(double, [double] * 3))
        return builder.call(declared, values)

    return numba.float64(numba.float64, numba.float64, numba.float64), build


_fma = numba.extending.intrinsic(_fused)


@kernel
def fill_row(columns: Floats, point: Floats, form: Form, row: Floats) -> None:
    """K between `point` and as many columns as `row` holds."""
    gamma, degree = form
    gaussian, features = gamma > 0, len(point)
    for t in range(len(row)):
        row[t] = 0.0
    for f in range(0, features - 3, 4):
        a, b, c, d = point[f], point[f + 1], point[f + 2], point[f + 3]
        if gaussian:
            for t in range(len(row)):
                p, q = columns[f, t] - a, columns[f + 1, t] - b
                u, v = columns[f + 2, t] - c, columns[f + 3, t] - d
                row[t] = _fma(p, p, _fma(q, q, _fma(u, u, _fma(v, v, row[t]))))
        else:
            for t in range(len(row)):
                rest = _fma(columns[f + 2, t], c, _fma(columns[f + 3, t], d, row[t]))
                row[t] = _fma(columns[f, t], a, _fma(columns[f + 1, t], b, rest))
    for f in range(features & ~3, features):
        a = point[f]
        for t in range(len(row)):
            p = columns[f, t]
            row[t] = _fma(p - a, p - a, row[t]) if gaussian else _fma(p, a, row[t])
    if gaussian:
        # exp as 2ⁿ eʳ with a series for the small r. Unlike a library call, this runs on several entries at once.
        k = _TAYLOR
        for t in range(len(row)):
            exponent = max(-gamma * row[t], -200.0) * _LOG2_E
            rounded = exponent + _ROUNDER
            r = (exponent - (rounded - _ROUNDER)) * _LN_2
            r2 = r * r
            even = _fma(r2, _fma(r2, _fma(r2, _fma(r2, _fma(r2, k[12], k[10]), k[8]), k[6]), k[4]), k[2])
            odd = _fma(r2, _fma(r2, _fma(r2, _fma(r2, k[11], k[9]), k[7]), k[5]), k[3])
            power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
            row[t] = (1.0 + _fma(r2, _fma(r, odd, even), r)) * power
    elif degree:
        for t in range(len(row)):
            base = row[t] + 1.0
            square = base * base
            fourth = square * square
            rest = (base if degree & 1 else 1.0) * (square if degree & 2 else 1.0)
            row[t] = rest * (fourth if degree & 4 else 1.0) * (fourth * fourth if degree & 8 else 1.0)


@kernel
def free_slot(slot_of: Ints, owners: Ints, recent: Flags, turnover: Ints, spared: int) -> int:
    """Forgets a retired row, or else the next in turn that was not used since its last turn."""
    slot = spared
    while slot == spared or recent[slot]:
        if turnover[_RETIRED]:
            slot = turnover[_RETIRED + turnover[_RETIRED]]
            turnover[_RETIRED] -= 1
        else:
            slot = turnover[_HAND]
            turnover[_HAND] = slot + 1 if slot + 1 < len(owners) else 0
            if recent[slot]:
                recent[slot], slot = False, spared
    if owners[slot] >= 0:
        slot_of[owners[slot]] = -1
    return slot


@kernel
def retire(recent: Flags, turnover: Ints, slot: int) -> None:
    """This row will probably not be wanted again. Writing over it is quicker than touching fresh memory."""
    if turnover[_RETIRED] < len(recent):
        recent[slot] = False
        turnover[_RETIRED] += 1
        turnover[_RETIRED + turnover[_RETIRED]] = slot


@kernel
def _gather_columns(x: Floats, members: Ints, columns: Floats) -> None:
    """Transposes a few points at a time, which keeps both sides in the processor's cache."""
    for first in range(0, len(members), 32):
        for f in range(x.shape[1]):
            for t in range(first, min(first + 32, len(members))):
                columns[f, np.uint64(t)] = x[np.uint64(members[np.uint64(t)]), f]


@kernel
def _add_rows(
    x: Floats, everyone: Ints, sources: Floats, weights: Floats, form: Form, scratch: Floats, sums: Floats
) -> None:
    """`scratch` holds one block of `x` as columns, and under them a row of kernel values."""
    width = scratch.shape[1]
    for first in range(0, len(sums), width):
        block = sums[first : first + width]
        row = scratch[-1, : len(block)]
        _gather_columns(x, everyone[first : first + width], scratch)
        for source in range(len(sources)):
            fill_row(scratch, sources[source], form, row)
            weight = weights[source]
            for t in range(len(row)):
                block[t] += weight * row[t]


@kernel
def _narrow_rows(memory: Floats, width: int, slots: Ints, kept: Ints) -> None:
    """In place: rising `slots` mean that each entry moves toward the front, past none that is still needed."""
    for place in range(len(slots)):
        for t in range(len(kept)):
            memory[np.uint64(place * len(kept) + t)] = memory[np.uint64(slots[place] * width + kept[t])]
