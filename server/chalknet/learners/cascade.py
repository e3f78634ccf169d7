"""Cascade-correlation (Fahlman and Lebiere, 1990): a network that grows one frozen unit at a time.

The outputs are linear in the inputs and in every hidden unit, and are fitted by least squares. A pool of
candidates, each fed by the inputs and by all the earlier units, then climbs

    S = Σ_k | mean of (y − ȳ) e_k |,

the covariance of its output y with what each output k still gets wrong. The best joins the network and never
changes again, and the outputs are fitted anew. They could ignore it, so the squared error never rises.
Candidates climb by Rprop (Riedmiller and Braun, 1993), where the original used Quickprop. A step is one pass.

>>> corners = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
>>> learner = Cascade(CascadeParams(), corners, ["no", "yes", "yes", "no"], classify=True)
>>> _ = learner.advance(1_000)
>>> learner.predict(corners).tolist(), learner.state.units, learner.status.kind
(['no', 'yes', 'yes', 'no'], 1, 'converged')
"""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.learners.learner import Classifier, Learner, State, winners
from chalknet.learners.params import Params, number, option

MOST_UNITS = 60
FIRST_STRIDE, LONGEST_STRIDE, SHORTEST_STRIDE = 0.1, 1.0, 1e-8
GROW, SHRINK = 1.2, 0.5


class CascadeParams(Params):
    most_units: int = number(40, 0, MOST_UNITS, "Most units", "It stops growing here.")
    candidates: int = number(8, 1, 16, "Candidates", "How many compete for each place.", effect="restart")
    passes: int = number(
        60, 1, 10_000, "Passes a unit", "How long the candidates train before the best is frozen.",
        log=True, slider=(5, 500),
    )  # fmt: skip
    cascade: bool = option(
        True, "Cascade", "Each unit also reads all the earlier ones. Without, there is one hidden layer.",
        effect="restart",
    )  # fmt: skip
    tolerance: float = number(
        0.001, 0, 1, "Tolerance", "With real targets, it stops once this share of their variance is left.",
        log=True, slider=(1e-5, 0.5), rare=True,
    )  # fmt: skip


class CascadeState(State):
    """Every unit reads the same row of signals: a 1, the inputs, and then the hidden units."""

    hidden: Floats
    """A row of weights for each unit that there could be."""
    outputs: Floats
    """A row of weights for each output."""
    pool: Floats
    strides: Floats
    """Rprop's step for each of the candidates' weights."""
    slopes: Floats
    """The signs of ∂S/∂w in the last pass."""
    covariances: Floats
    """Each candidate's S in the last pass."""
    errors: Floats
    """The mean squared error with no hidden unit, with one, and so on."""
    units: int = Field(default=0, ge=0, le=MOST_UNITS)
    age: int = Field(default=0, ge=0, le=2**53)
    """Passes that this pool has had."""
    fitted: bool = False


class Cascade(Classifier[CascadeParams, CascadeState]):
    """With `classify`, `d` holds labels, which are fitted as ±1. Without, it holds real values."""

    def __init__(
        self, params: CascadeParams, x: ArrayLike, d: ArrayLike, seed: int = 0, *, classify: bool = False
    ) -> None:
        self.classify = classify
        self._remembered: tuple[bytes, Floats] | None = None
        super().__init__(params, x, d, seed)

    @cached_property
    def targets(self) -> Floats:
        """A row an output."""
        return np.ascontiguousarray(self.signs.T if self.classify else self.d[None], dtype=np.float64)

    @property
    def sources(self) -> int:
        """How many signals there are now."""
        return 1 + self.x.shape[1] + self.state.units

    def start(self) -> CascadeState:
        width = 1 + self.x.shape[1] + MOST_UNITS
        pool, strides, slopes = np.zeros((3, self.params.candidates, width))
        state = CascadeState(
            hidden=np.zeros((MOST_UNITS, width)),
            outputs=np.zeros((len(self.targets), width)),
            pool=pool,
            strides=strides,
            slopes=slopes,
            covariances=np.zeros(len(pool)),
            errors=np.zeros(MOST_UNITS + 1),
        )
        self._new_pool(state)
        return state

    def take_steps(self, count: int) -> int:
        state, taken = self.state, 0
        while taken < count and state.outcome == "running":
            if not state.fitted:
                self._fit_outputs()
            elif not self._finished():
                passes = min(self.params.passes - state.age, count - taken)
                if passes > 0:
                    self._train_pool(passes)
                    taken += passes
                    continue
                self._recruit()
            taken += 1
            if self._finished():
                state.outcome = "converged"
        return taken

    def _train_pool(self, passes: int) -> None:
        state, read = self.state, self._sources_read(self.state)
        signals, e = self._signals()[:read], self.residuals() / len(self.x)
        w, strides, slopes = (part[:, :read].copy() for part in (state.pool, state.strides, state.slopes))
        for _ in range(passes):
            # The outputs have a bias, so e has mean zero, and ȳ drops out.
            y = np.tanh(w @ signals)
            covariances = y @ e.T
            uphill = np.sign((np.sign(covariances) @ e * (1 - y * y)) @ signals.T)
            agreement = uphill * slopes
            strides *= np.where(agreement > 0, GROW, np.where(agreement < 0, SHRINK, 1.0))
            strides.clip(SHORTEST_STRIDE, LONGEST_STRIDE, out=strides)
            slopes = np.where(agreement < 0, 0.0, uphill)
            w += slopes * strides
        state.pool[:, :read], state.strides[:, :read], state.slopes[:, :read] = w, strides, slopes
        state.covariances = np.abs(np.tanh(w @ signals) @ e.T).sum(axis=1)
        state.age += passes

    def _recruit(self) -> None:
        state = self.state
        state.hidden[state.units] = state.pool[state.covariances.argmax()]
        state.units += 1
        self._fit_outputs()
        self._new_pool(state)

    def _fit_outputs(self) -> None:
        state = self.state
        state.outputs[:, : self.sources] = np.linalg.lstsq(self._signals().T, self.targets.T, rcond=1e-10)[0].T
        state.errors[state.units], state.fitted = np.mean(np.square(self.residuals())), True

    def _new_pool(self, state: CascadeState) -> None:
        read, random = self._sources_read(state), np.random.default_rng([self.seed, state.units])
        state.pool[:] = state.slopes[:] = state.covariances[:] = state.age = 0
        state.pool[:, :read] = random.uniform(-1, 1, (len(state.pool), read))
        state.strides[:] = FIRST_STRIDE

    def _sources_read(self, state: CascadeState) -> int:
        return 1 + self.x.shape[1] + state.units * self.params.cascade

    def signals(self, x: NDArray[Any]) -> NDArray[Any]:
        """A row for each signal and a column for each row of `x`, in the precision of `x`."""
        first = 1 + x.shape[1]
        signals = np.ones((self.sources, len(x)), x.dtype)
        signals[1:first] = x.T
        for place, w in enumerate(self.state.hidden[: self.state.units].astype(x.dtype), first):
            np.tanh(w[:place] @ signals[:place], out=signals[place])
        return signals

    @property
    def frozen(self) -> bytes:
        """Changes whenever `signals` would."""
        return self.state.hidden[: self.state.units].tobytes()

    def _signals(self) -> Floats:
        if self._remembered is None or self._remembered[0] != self.frozen:
            self._remembered = self.frozen, self.signals(self.x)
        return self._remembered[1]

    def residuals(self) -> Floats:
        """e = d − y, a row an output."""
        return self.targets - self.state.outputs[:, : self.sources] @ self._signals()

    def mistakes(self) -> NDArray[np.bool_]:
        return winners((self.targets - self.residuals()).T) != self.codes

    @property
    def solved(self) -> bool:
        if self.classify:
            return not self.mistakes().any()
        floor = 1e-24 * np.mean(np.square(self.d))
        return bool(self.state.errors[self.state.units] <= self.params.tolerance * self.d.var() + floor)

    def _finished(self) -> bool:
        return self.state.units >= self.params.most_units or self.solved

    def scores(self, x: ArrayLike) -> Floats:
        return (self.state.outputs[:, : self.sources] @ self.signals(self.inputs(x))).T

    def predict(self, x: ArrayLike) -> NDArray[Any]:
        return super().predict(x) if self.classify else self.scores(x)[:, 0]

    def needs(self) -> str | None:
        return super().needs() if self.classify else Learner.needs(self)

    def resume(self, earlier: Self) -> None:
        """The frozen units stay, even if a new class changes the outputs."""
        if earlier.state.pool.shape == self.state.pool.shape:
            self.state = earlier.state.model_copy(update={"outputs": self.state.outputs}, deep=True)
        self.state.step = earlier.state.step
        self.wake()

    def wake(self) -> None:
        super().wake()
        if self.needs():
            self.state.fitted = False
        elif self.state.fitted:
            self._fit_outputs()

    def describe(self) -> str:
        units = f"{self.state.units} hidden unit{'s' * (self.state.units != 1)}"
        if self.state.outcome != "converged":
            return "Training candidates against what is still wrong."
        if not self.solved:
            return f"Stopped at the limit of {units}, with the task unsolved."
        success = "Every training point is right" if self.classify else "The error is within the tolerance"
        return f"{success}, with {units}."
