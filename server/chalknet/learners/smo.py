"""Sequential minimal optimization (Platt, 1998): climb the dual two multipliers at a time.

With β = d α and the errors e = d − Σ β K, each point makes a claim about the bias b. One whose β
can still rise says b ≥ e + rise, and one whose β can still fall says b ≤ e + fall, where rise and fall
are 0 in classification and ±ε in regression. At the optimum, one b meets every claim. Until then:

    i  makes the highest claim from below,
    j  gains the most with it, (eᵢ − eⱼ)² / 2η, where η = Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ  (Fan, Chen and Lin, 2005),
    βᵢ ← βᵢ + δ,  βⱼ ← βⱼ − δ,  with δ = (eᵢ − eⱼ) / η, or as far as the box allows.
"""

import numpy as np

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners.kernel import kernel
from chalknet.learners.similarity_rows import Form, fill_row, free_slot, retire

LEAST_CURVATURE = 1e-12
"""Two points that coincide give a straight slope, which is followed to the edge of the box."""

_ALL_ROWS_KEPT = 1_000
_LOWEST = -(2**63) + 1
_MAGNITUDE = 2**63 - 1


@kernel
def _allowances(beta: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    rise = -np.inf if beta >= upper else epsilon if beta < 0 else -epsilon
    fall = np.inf if beta <= lower else -epsilon if beta > 0 else epsilon
    return rise, fall


@kernel
def fill_allowances(beta: Floats, lower: Floats, upper: Floats, epsilon: float, rise: Floats, fall: Floats) -> None:
    """What is added to each error to make its two claims. At the edge of the box, a claim is infinite."""
    for t in range(len(beta)):
        rise[t], fall[t] = _allowances(beta[t], lower[t], upper[t], epsilon)


@kernel
def _ranked(value: float, place: int, mask: int) -> int:
    """An integer that sorts like `value` and ends in `place`. The largest is found several at a time."""
    bits = int(np.float64(value).view(np.int64))
    return ((bits ^ ((bits >> 63) & _MAGNITUDE)) & ~mask) | place


@kernel
def take_pairs(
    beta: Floats, e: Floats, lower: Floats, upper: Floats, epsilon: float, rise: Floats, fall: Floats,
    x: Floats, members: Ints, columns: Floats, diagonal: Floats, form: Form,
    rows: Floats, slot_of: Ints, owners: Ints, recent: Flags, turnover: Ints,
    by_gain: bool, tolerance: float, dual: float, count: int,
) -> tuple[int, float, int, int, float, float]:  # fmt: skip
    """Moves `count` pairs, or fewer if that solves the problem.

    Returns how many, the dual, and the last pair with its old values.
    """
    size, mask = len(beta), 1
    while mask < size:
        mask = 2 * mask + 1
    i, j, old_i, old_j = -1, -1, 0.0, 0.0
    for taken in range(count):
        highest = lowest = _LOWEST
        for t in range(size):
            highest = max(highest, _ranked(e[t] + rise[t], t, mask))
            lowest = max(lowest, _ranked(-(e[t] + fall[t]), t, mask))
        highest, lowest = highest & mask, lowest & mask
        claim = e[highest] + rise[highest]
        if not claim - (e[lowest] + fall[lowest]) > tolerance:
            return taken, dual, i, j, old_i, old_j
        # A bare −1 would be typed as a constant, and the callees compiled a second time for it.
        i, j, slot_i, slot_j = highest, lowest, np.int64(-1).item(), np.int64(-1).item()
        for turn in range(2):
            wanted = j if turn else i
            slot = slot_of[wanted]
            if slot < 0:
                slot = free_slot(slot_of, owners, recent, turnover, slot_i)
                slot_of[wanted], owners[slot] = slot, wanted
                fill_row(columns, x[members[wanted]], form, rows[slot])
            recent[slot] = True
            slot_i, slot_j = (slot_i, slot) if turn else (slot, slot)
            if by_gain and not turn:
                best, own = _LOWEST, diagonal[i]
                for t in range(size):
                    slope = max(claim - (e[t] + fall[t]), 0.0)
                    curvature = max(own + diagonal[t] - 2 * rows[slot, t], LEAST_CURVATURE)
                    best = max(best, _ranked(slope * slope / curvature, t, mask))
                j = best & mask

        slope = claim - (e[j] + fall[j])
        curvature = max(rows[slot_i, i] + rows[slot_j, j] - 2 * rows[slot_i, j], LEAST_CURVATURE)
        old_i, old_j = beta[i], beta[j]
        # In regression the slope changes at β = 0, so a move stops there too.
        ceiling, floor = 0.0 if old_i < 0 else upper[i], 0.0 if old_j > 0 else lower[j]
        delta = min(slope / curvature, ceiling - old_i, old_j - floor)
        # Rounding must not leave a multiplier a hair short of its bound.
        reach = delta * (1 + 1e-13)
        beta[i] = ceiling if reach >= ceiling - old_i else old_i + delta
        beta[j] = floor if reach >= old_j - floor else old_j - delta
        rise[i], fall[i] = _allowances(beta[i], lower[i], upper[i], epsilon)
        rise[j], fall[j] = _allowances(beta[j], lower[j], upper[j], epsilon)
        if size > _ALL_ROWS_KEPT:
            if beta[i] == ceiling:
                retire(recent, turnover, slot_i)
            if beta[j] == floor:
                retire(recent, turnover, slot_j)
        dual += delta * (slope - 0.5 * delta * curvature)
        for t in range(size):
            e[t] -= delta * (rows[slot_i, t] - rows[slot_j, t])
    return count, dual, i, j, old_i, old_j
