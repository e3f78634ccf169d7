"""The multilayer perceptron with all its options: any optimizer, early stopping and pruning.

A step is a batch for gradient descent and Adam, and an iteration over all the samples for the other optimizers.
Between steps, every pass or so, a check scores the validation samples and cuts weights if a cut is due.

>>> x = np.linspace(-2, 2, 20)[:, None]
>>> learner = Trainer(TrainerParams(hidden=(), optimizer="newton"), x, 3 * x[:, 0] + 1)
>>> learner.advance(1), learner.state.weights.round(6).tolist()
(1, [3.0, 1.0])
"""

import math
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalknet.arrays import Flags, Floats, Ints
from chalknet.learners import optimizers
from chalknet.learners.early_stopping import TOO_FEW, Watch
from chalknet.learners.learner import as_rows
from chalknet.learners.mlp import LARGEST_WEIGHTS, MlpParams, MlpState, NetworkLearner
from chalknet.learners.network import Network
from chalknet.learners.optimizers import Objective, Rule, Search
from chalknet.learners.params import number, option

Optimizer = Literal["gradient", "adam", "variable", "conjugate", "newton", "levenberg"]
OPTIMIZER_NAMES = {
    "gradient": "gradient descent", "adam": "Adam", "variable": "variable step", "conjugate": "conjugate gradient",
    "newton": "Newton", "levenberg": "Levenberg-Marquardt",
}  # fmt: skip
RULES: dict[str, Rule] = {
    "variable": optimizers.variable_step,
    "conjugate": optimizers.conjugate_gradient,
    "newton": optimizers.newton,
    "levenberg": optimizers.levenberg_marquardt,
}
SHARE_CUT_AT_ONCE = 0.1
MOST_WORK = 3e8
"""Samples × weights in one step, which keeps a step to about a tenth of a second."""
_MOST_WEIGHTS = {"newton": 400, "levenberg": 700}
_FEWEST_SAMPLES_A_CHECK = 256


class TrainerParams(MlpParams):
    optimizer: Optimizer = option(  # type: ignore[assignment]
        "gradient", "Optimizer",
        "All but gradient descent and Adam use every sample in a step, and no momentum, L1 penalty or noise.",
        names=OPTIMIZER_NAMES, rare=True,
    )  # fmt: skip
    damped: bool = option(
        True, "Damping", "Shortens Newton's step until the error falls.", when={"optimizer": ("newton",)}, rare=True
    )
    prune: float = number(0.0, 0, 1, "Prune", "The share of the weights to cut, a tenth at a time.", rare=True)
    criterion: Literal["saliency", "magnitude", "random"] = option(
        "saliency", "Cut by", "Saliency ½hw² (Optimal Brain Damage), the size of the weight, or chance.", rare=True
    )
    retraining: int = number(
        30, 1, 100_000, "Retraining", "Checks from one cut to the next. There is about one a pass.",
        log=True, slider=(1, 1_000), rare=True,
    )  # fmt: skip


class TrainerState(MlpState):
    search: Search
    watch: Watch
    cut: Flags
    silenced: Flags
    """The outgoing weights of units that are knocked out."""
    shelved: Floats
    """What those weights were."""
    checks: int = 0
    """Since the last cut. It starts below zero, since training takes longer than retraining."""


class NetworkError(Objective):
    """A network's error, with weight decay, as a function of its `free` weights alone."""

    def __init__(self, network: Network, w: Floats, free: Flags, x: Floats, d: Floats, decay: float = 0.0) -> None:
        self.network, self.w, self.free, self.x, self.d = network, w, free, x, d
        self.decay = decay * ~network.is_bias[free]

    def whole(self, w: Floats) -> Floats:
        weights = self.w.copy()
        weights[self.free] = w
        return weights

    def error(self, w: Floats) -> float:
        if not np.abs(w).max(initial=0) < 1e12:
            return math.inf
        return self.network.error(self.whole(w), self.x, self.d) + 0.5 * float(self.decay @ w**2)

    def gradient(self, w: Floats) -> Floats:
        return self.network.gradient(self.whole(w), self.x, self.d)[self.free] + self.decay * w

    def gauss_newton(self, w: Floats) -> tuple[Floats, float]:
        matrix = self.network.gauss_newton(self.whole(w), self.x)[np.ix_(self.free, self.free)]
        # For each output: a backward pass, and n²/2 products a sample where a gradient has 3n.
        return matrix + np.diag(self.decay), self.network.sizes[-1] * (1 + len(w) / 6)


class Trainer(NetworkLearner[TrainerParams, TrainerState]):
    """Given `validation` flags, those rows do not train but stop the run after `patience` checks with no new best."""

    def __init__(
        self, params: TrainerParams, x: ArrayLike, d: ArrayLike, seed: int = 0, *, classify: bool = False,
        validation: Flags | None = None, patience: int = 100,
    ) -> None:  # fmt: skip
        rows, targets = as_rows(x), np.asarray(d)
        self.stops_early, self.patience = validation is not None, patience
        aside = np.zeros(len(rows), bool) if validation is None else validation
        if classify and aside.any():
            aside = aside & np.isin(targets, targets[~aside])
        self.validation, self.validation_x, self.validation_d = aside, rows[aside], targets[aside]
        if aside.any():
            rows, targets = rows[~aside], targets[~aside]
        super().__init__(params, rows, targets, seed, classify=classify)

    def start(self) -> TrainerState:
        first, count = self.first_state(), self.network.count
        return TrainerState(
            **dict(first),
            search=Search.starting(count, self.params.step_size),
            watch=Watch(weights=first.weights.copy()),
            cut=np.zeros(count, bool),
            silenced=np.zeros(count, bool),
            shelved=np.zeros(count),
            checks=-2 * self.params.retraining,
        )

    @property
    def batch_size(self) -> int:
        return max(len(self.x), 1) if self.params.optimizer in RULES else super().batch_size

    @property
    def check_every(self) -> int:
        if self.params.optimizer in RULES:
            return 1
        return -(-max(len(self.x), _FEWEST_SAMPLES_A_CHECK) // self.batch_size)

    def take_steps(self, count: int) -> int:
        state, taken = self.state, 0
        while taken < count and state.outcome == "running":
            checking = bool(len(self.validation_x)) or self.uncut > 0
            until_check = self.check_every - (state.step + taken) % self.check_every if checking else count
            if self.params.optimizer in RULES:
                self._iterate()
                taken += 1
            else:
                taken += super().take_steps(min(until_check, count - taken))
            if checking and self.state.outcome != "diverged" and (state.step + taken) % self.check_every == 0:
                self._check(state.step + taken)
        return taken

    def _iterate(self) -> None:
        state, params, free = self.state, self.params, self.state.kept
        rule = RULES[params.optimizer] if params.damped or params.optimizer != "newton" else optimizers.undamped_newton
        objective = NetworkError(self.network, state.weights, free, self.features, self.targets, params.decay)
        lower = optimizers.descend(rule, objective, state.weights[free], state.search)
        state.before, state.sample, state.seen = state.weights.copy(), -1, state.seen + len(self.x)
        if lower is None:
            state.outcome = "converged"
        elif np.linalg.norm(lower) < LARGEST_WEIGHTS * self.target_size:
            state.weights = objective.whole(lower)
        else:
            state.outcome = "diverged"

    def _check(self, step: int) -> None:
        state, settled = self.state, self.state.outcome == "converged"
        if self.uncut > 0:
            state.checks += 1
            if settled or state.checks >= self.params.retraining:
                self.cut_weights(self.next_cut(step))
        else:
            state.watch.note(self.error_on(self.validation_x, self.validation_d), state.weights, step)
            if settled or state.watch.waited >= self.patience:
                state.weights, state.outcome, state.sample = state.watch.weights.copy(), "converged", -1

    def error_on(self, x: Floats, d: NDArray[Any]) -> float:
        """The loss without any penalty, on these samples or on as many as one step has time for."""
        few = slice(None, None, int(len(x) * self.network.count / MOST_WORK) + 1)
        return self.network.error(self.state.weights, self.expand(x[few]), self.targets_of(d[few]))

    @property
    def uncut(self) -> int:
        """How many more weights are to be cut. Biases never are."""
        if not self.params.prune:
            return 0
        return round(self.params.prune * np.count_nonzero(~self.network.is_bias)) - int(self.state.cut.sum())

    def next_cut(self, step: int) -> Ints:
        state, random = self.state, np.random.default_rng([self.seed, step])
        left = np.flatnonzero(~state.cut & ~self.network.is_bias)
        criterion = self.params.criterion
        ranks = self.saliencies() if criterion == "saliency" else np.abs(state.weights)
        ranks = random.random(len(ranks)) if criterion == "random" else ranks
        count = min(self.uncut, math.ceil(SHARE_CUT_AT_ONCE * len(left)))
        return left[np.argsort(ranks[left], kind="stable")[:count]]

    def saliencies(self) -> Floats:
        """½ h w², which is what cutting each weight costs at a minimum with a diagonal Hessian h."""
        w, network = self.state.weights, self.network
        return 0.5 * (network.curvatures(w, self.features[self.probe]) + self.params.decay * ~network.is_bias) * w**2

    @cached_property
    def probe(self) -> slice:
        """The samples that curvatures are estimated on: all of them, unless that would take too long."""
        work = len(self.x) * self.network.count * self.network.sizes[-1]
        return slice(None, None, int(10 * work / MOST_WORK) + 1)

    def cut_weights(self, which: Ints) -> None:
        state = self.state
        state.cut[which], state.weights[which], state.shelved[which] = True, 0.0, 0.0
        state.checks, state.sample = 0, -1
        self.wake()

    def knock_out(self, layer: int, unit: int) -> None:
        """Silences a unit of any layer but the last, or brings it back. The inputs are layer 0."""
        state = self.state
        arrays = (state.weights, state.shelved, state.silenced)
        weights, shelved, silenced = (self.network.layers(array)[layer][unit] for array in arrays)
        weights[:], shelved[:] = (shelved.copy(), 0.0) if silenced.all() else (0.0, weights.copy())
        silenced[:] = not silenced.all()

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        if self.params.prune < earlier.params.prune:
            self.state.cut[:] = False
        if self.params.step_size != earlier.params.step_size:
            self.state.search.rate = self.params.step_size
        self.wake()

    def wake(self) -> None:
        super().wake()
        state = self.state
        state.kept = ~(state.cut | state.silenced)
        state.search.gradient[:] = 0
        state.watch.forget()

    def needs(self) -> str | None:
        if missing := super().needs():
            return missing
        optimizer, count = self.params.optimizer, self.network.count
        if count > _MOST_WEIGHTS.get(optimizer, count):
            name, most = OPTIMIZER_NAMES[optimizer], _MOST_WEIGHTS[optimizer]
            return f"{name} takes at most {most} weights, not {count:,}. Shrink the network, or change the optimizer."
        passes = {"variable": 2, "conjugate": 4, "newton": count, "levenberg": count * self.network.sizes[-1] / 10}
        most = int(MOST_WORK / ((count + 100) * max(passes.get(optimizer, 1), 1)))
        if self.batch_size > most:
            cure = "the optimizer" if optimizer in RULES else "the batch size"
            return f"One step would take too long with over {most:,} samples. Shrink the network, or change {cure}."
        return None

    def describe(self) -> str:
        state, batch_rule = self.state, self.params.optimizer in RULES
        if state.outcome == "diverged":
            cure = "Try some L2 decay, such as 0.001." if self.params.damped else "Turn damping on."
            return (
                f"Diverged: the error is so flat that the weights ran away. {cure}"
                if batch_rule
                else super().describe()
            )
        if state.outcome == "converged" and len(self.validation_x):
            return f"Stopped early, with the weights of step {state.watch.step:,}, where validation error was lowest."
        if state.outcome == "converged":
            return "The error is level here in every direction."
        if self.stops_early and not len(self.validation_x):
            return TOO_FEW
        return f"Pruning: {self.uncut:,} more weights to cut." if self.uncut > 0 else super().describe()
