"""Validation: score a network on points that it never trains on, and choose when to stop by that score.

The points are dealt into S folds. Hold-out validation trains one network without the first fold. S-fold validation
(Stone, 1974) trains S fresh networks, each without one fold, averages their scores, and lets that choose the step
for one more network that trains on everything. A step is one Adam update of each network.

>>> x = np.linspace(-2, 2, 30)[:, None]
>>> learner = Validation(ValidationParams(method="folds"), x, np.abs(x[:, 0]))
>>> learner.advance(500), learner.errors().shape, bool(learner.state.watch.error < 0.01)
(500, (5, 2), True)
"""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Flags, Floats, Ints, Singles
from chalknet.learners.early_stopping import FEWEST_TO_VALIDATE, TOO_FEW, Watch, folds_of
from chalknet.learners.learner import Learner, State
from chalknet.learners.mlp import Mlp, MlpParams, MlpState
from chalknet.learners.params import Params, layer_sizes, number, option

CHECKS = tuple(accumulate(range(149), lambda step, _: step + max(1, step // 10), initial=1))
"""The steps at which the networks are scored, each about a tenth later than the last."""
_BATCH_SIZE = 64
_LARGEST_ERROR = 1e30


class ValidationParams(Params):
    method: Literal["holdout", "folds"] = option(
        "holdout", "Validate by", "One fold set aside, or every fold in turn with a fresh network for each.",
        names={"holdout": "hold-out", "folds": "S folds"}, effect="restart",
    )  # fmt: skip
    folds: int = number(5, 2, 10, "Folds", "S: how many parts the points are dealt into.", effect="restart")
    early_stopping: bool = option(False, "Early stopping", "Stop, and go back to the step that validated best.")
    input_noise: float = number(
        0.0, 0, 10, "Input noise", "Fresh Gaussian noise on every input that is shown.", slider=(0, 0.5)
    )
    mirror: bool = option(
        False, "Mirror images", "Fabricates −x with the target of x. It helps only where that symmetry is true."
    )
    hidden: tuple[Annotated[int, Field(ge=1, le=32)], ...] = layer_sizes(
        (16, 16), 2, 32, "Hidden layers", "The tanh units in each hidden layer."
    )
    step_size: float = number(0.01, 0, 1e6, "Step size", "Adam's μ.", log=True, slider=(0.0001, 1), rare=True)
    patience: int = number(
        24, 1, 150, "Patience", "How many checks may pass without a new best. 24 checks make a run ten times as long.",
        rare=True,
    )  # fmt: skip


class ValidationState(State):
    models: list[MlpState]
    """One for each fold that is left out. The last is the one that answers."""
    scores: Floats
    """Each fold's error at each check."""
    curves: Floats
    """The mean training and validation error at each check; 0 where there was none."""
    snapshots: Singles
    """The answering network's weights at each check."""
    watch: Watch


class Validation(Learner[ValidationParams, ValidationState]):
    """`ids` decide the folds; by default they are the row numbers."""

    def __init__(
        self, params: ValidationParams, x: ArrayLike, d: ArrayLike, seed: int = 0, *, classify: bool = False,
        ids: Ints | None = None,
    ) -> None:  # fmt: skip
        self.classify, self._ids = classify, ids
        super().__init__(params, x, d, seed)

    @cached_property
    def folds(self) -> Ints:
        return folds_of(np.arange(len(self.x)) if self._ids is None else self._ids, self.params.folds)

    @cached_property
    def left_out(self) -> list[Flags]:
        """For each fold in use, its points; none if training cannot spare them."""
        folds = [self.folds == fold for fold in range(self.params.folds if self.params.method == "folds" else 1)]
        return [fold & self._can_spare(fold) for fold in folds]

    def _can_spare(self, fold: Flags) -> bool:
        if len(fold) < FEWEST_TO_VALIDATE or fold.all():
            return False
        return not self.classify or bool(np.isin(self.d[fold], self.d[~fold]).all())

    @cached_property
    def validates(self) -> Flags:
        return np.array([fold.any() for fold in self.left_out])

    @cached_property
    def _models(self) -> list[Mlp]:
        params, models = self.params, []
        settings = MlpParams(
            hidden=params.hidden, optimizer="adam", step_size=params.step_size, input_noise=params.input_noise,
            batch_size=_BATCH_SIZE,
        )  # fmt: skip
        for fold in self.left_out + [np.zeros(len(self.x), bool)] * (params.method == "folds"):
            x, d = self.x[~fold], self.d[~fold]
            # Fabricating after the split keeps images of the validation points out of training.
            if params.mirror:
                x, d = np.vstack([x, -x]), np.concatenate([d, d])
            models.append(Mlp(settings, x, d, self.seed, classify=self.classify))
        return models

    @property
    def models(self) -> list[Mlp]:
        for model, state in zip(self._models, self.state.models, strict=True):
            model.state = state
        return self._models

    def start(self) -> ValidationState:
        states = [model.start() for model in self._models]
        return ValidationState(
            models=states,
            scores=np.zeros((len(CHECKS), len(self.left_out))),
            curves=np.zeros((len(CHECKS), 2)),
            snapshots=np.zeros((len(CHECKS), len(states[-1].weights)), np.float32),
            watch=Watch(weights=states[-1].weights.copy()),
        )

    def take_steps(self, count: int) -> int:
        state, models, step = self.state, self.models, self.state.step
        while step < state.step + count and state.outcome == "running":
            check = bisect_right(CHECKS, step)
            due = CHECKS[check] if check < len(CHECKS) else step + count + 1
            stride = min(due, state.step + count) - step
            for model in models:
                model.advance(stride)
            step += stride
            if step == due:
                self._check(check, step)
        return step - state.step

    def errors(self) -> Floats:
        """For each fold in use, its network's error on the other folds and on the fold itself."""
        rows = np.zeros((len(self.left_out), 2))
        for row, model, fold in zip(rows, self.models, self.left_out, strict=False):
            each = model.network.errors(model.state.weights, self.x, model.targets_of(self.d))
            row[:] = each[~fold].mean(), each[fold].mean() if fold.any() else 0.0
        return rows.clip(0, _LARGEST_ERROR)

    def _check(self, check: int, step: int) -> None:
        state, errors, answering = self.state, self.errors(), self.state.models[-1]
        state.scores[check], state.snapshots[check] = errors[:, 1], answering.weights
        state.curves[check] = errors[self.validates if self.validates.any() else slice(None)].mean(axis=0)
        # A network that diverges stops by itself, and waits here for the others.
        if any(model.outcome == "diverged" for model in state.models):
            state.outcome = "diverged"
        elif self.validates.any():
            state.watch.note(float(state.curves[check, 1]), answering.weights, step)
            if self.params.early_stopping and state.watch.waited >= self.params.patience:
                answering.weights, state.outcome = state.watch.weights.copy(), "converged"

    def needs(self) -> str | None:
        return self._models[-1].needs()

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        for model, old in zip(self._models, earlier.models, strict=False):
            model.resume(old)
        self.state.models[: len(earlier.models)] = [model.state for model in self._models[: len(earlier.models)]]
        # Switching early stopping on must not lose the best step that has already been seen.
        same_points = np.array_equal(earlier.x, self.x) and np.array_equal(earlier.d, self.d)
        if not same_points:
            self.state.watch.forget()

    def describe(self) -> str:
        state = self.state
        if state.outcome == "diverged":
            diverged = [model for model in self.models if model.state.outcome == "diverged"]
            return diverged[0].describe() if diverged else super().describe()
        if state.outcome == "converged":
            return f"Stopped early, with the weights of step {state.watch.step:,}, where validation error was lowest."
        if not self.validates.any():
            return TOO_FEW
        return "Overfitting: validation error is past its best." if state.watch.waited > 10 else "Learning."

    def indices_fit(self, state: ValidationState) -> bool:
        return all(model.indices_fit(own) for model, own in zip(self._models, state.models, strict=True))
