"""Batch rules that choose their own steps down an error E(w), whose gradient is g and Hessian H.

    variable step (Vogl and others, 1988):  w ← w − μ g; μ grows after a success and halves after a failure
    conjugate gradient (Polak, Ribière, 1969):  p ← −g + β p with β = gᵀ(g − g′) / g′ᵀg′; search along p
    Newton:  w ← w − (H + λI)⁻¹ g, where λ rises from 0 until the error falls
    Levenberg (1944) and Marquardt (1963):  the same with JᵀJ in place of H

Each rule returns the new weights, or None where it can find no lower error.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.learner import Record

FLAT = 1e-9
"""A gradient shorter than this counts as zero."""
FORWARD_COST = 0.5
"""What the error alone costs, in evaluations of the gradient."""
_MOST_TRIES = 30
_NUDGE = 1e-6


class Objective(ABC):
    @abstractmethod
    def error(self, w: Floats) -> float: ...

    @abstractmethod
    def gradient(self, w: Floats) -> Floats: ...

    def hessian(self, w: Floats) -> Floats:
        """By differences: one gradient for each weight."""
        here = self.gradient(w)
        rows = np.array([self.gradient(w + nudge) - here for nudge in _NUDGE * np.eye(len(w))]) / _NUDGE
        return (rows + rows.T) / 2

    @abstractmethod
    def gauss_newton(self, w: Floats) -> tuple[Floats, float]:
        """JᵀJ, and what it cost in evaluations of the gradient."""


class Search(Record):
    """What a rule remembers between steps."""

    gradient: Floats
    direction: Floats
    """Of the last step. Where some weights are held, only the start of each is used."""
    rate: float = Field(ge=0)
    """μ, or the length of the last line search."""
    damping: float = Field(default=0.0, ge=0)
    conjugacy: float = 0.0
    spent: float = Field(default=0.0, ge=0)
    """The work so far, in evaluations of the gradient over all the samples."""

    @classmethod
    def starting(cls, count: int, rate: float) -> Self:
        return cls(gradient=np.zeros(count), direction=np.zeros(count), rate=rate)


def variable_step(objective: Objective, w: Floats, g: Floats, search: Search) -> Floats | None:
    error = objective.error(w)
    search.rate = max(search.rate, FLAT)
    for _ in range(2 * _MOST_TRIES):
        trial = w - search.rate * g
        search.spent += FORWARD_COST
        if objective.error(trial) < error:
            search.rate *= 1.1
            return trial
        search.rate /= 2
    return None


def conjugate_gradient(objective: Objective, w: Floats, g: Floats, search: Search) -> Floats | None:
    old, last = search.gradient[: len(w)], search.direction[: len(w)]
    beta = max(0.0, float(g @ (g - old) / (old @ old))) if old @ old > FLAT**2 else 0.0
    # Where the conjugate direction fails, start afresh straight downhill.
    for search.conjugacy in (beta, 0.0) if beta else (0.0,):
        p = search.conjugacy * last - g
        if g @ p < 0 and (lower := _line_search(objective, w, p, float(g @ p), search)) is not None:
            old[:], last[:] = g, p
            return lower
    return None


def _line_search(objective: Objective, w: Floats, p: Floats, slope: float, search: Search) -> Floats | None:
    """Goes where the slope along p, drawn as a straight line through two readings, is zero: exact on a quadratic."""
    error, length = objective.error(w), min(max(search.rate, 1e-4), 1 / float(np.linalg.norm(p)))
    for _ in range(8):
        rise = float(objective.gradient(w + length * p) @ p) - slope
        search.spent += 1
        if rise > -slope / 4:
            length *= -slope / rise
            break
        length *= 4
    for _ in range(_MOST_TRIES):
        search.spent += FORWARD_COST
        if objective.error(w + length * p) < error:
            search.rate = length
            return w + length * p
        length /= 2
    return None


def newton(objective: Objective, w: Floats, g: Floats, search: Search) -> Floats | None:
    search.spent += len(w)
    return _damped(objective, objective.hessian(w), w, g, search)


def undamped_newton(objective: Objective, w: Floats, g: Floats, search: Search) -> Floats | None:
    """Jumps to where the local quadratic is level, be that a minimum, a saddle or a peak."""
    search.spent += len(w)
    return w - np.linalg.pinv(objective.hessian(w), 1e-9, hermitian=True) @ g


def levenberg_marquardt(objective: Objective, w: Floats, g: Floats, search: Search) -> Floats | None:
    curvature, cost = objective.gauss_newton(w)
    search.spent += cost
    # Starting with no damping would fling weights that hardly matter yet into saturation.
    search.damping = search.damping or 0.1
    return _damped(objective, curvature, w, g, search)


def _damped(objective: Objective, curvature: Floats, w: Floats, g: Floats, search: Search) -> Floats | None:
    error, (values, vectors) = objective.error(w), np.linalg.eigh(curvature)
    damping = max(search.damping / 3, -1.5 * float(values[0]), 1e-12)
    for _ in range(_MOST_TRIES):
        trial = w - vectors @ (g @ vectors / (values + damping))
        search.spent += FORWARD_COST
        if objective.error(trial) < error:
            search.damping = damping
            return trial
        damping = max(4 * damping, 1e-5)
    return None


Rule = Callable[[Objective, Floats, Floats, Search], Floats | None]


def descend(rule: Rule, objective: Objective, w: Floats, search: Search) -> Floats | None:
    """One step of `rule`."""
    g = objective.gradient(w)
    search.spent += 1
    return rule(objective, w, g, search) if np.linalg.norm(g) > FLAT else None
