"""Optimizers side by side from one start: on the whole network, and on two of its weights with the others held.

On the whole network, a step gives each one the work of one gradient over all the samples, so that a costly iteration
must wait until it is paid for. On the two weights, a step is one iteration, or one pass of online learning.

>>> x = np.linspace(-2, 2, 20)[:, None]
>>> race = Race(RaceParams(racers=("batch", "levenberg")), x, np.sin(2 * x[:, 0]))
>>> race.advance(200), bool(race.errors()["levenberg"] < race.errors()["batch"] / 10)
(200, True)
"""

from functools import cached_property
from typing import Annotated, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats, Ints
from chalknet.learners.backprop import PLACE, forward
from chalknet.learners.kernel import kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.network import Loss
from chalknet.learners.params import Params, layer_sizes, number, option
from chalknet.learners.trainer import OPTIMIZER_NAMES, NetworkError, Trainer, TrainerParams, TrainerState

Racer = Literal["batch", "momentum", "conjugate", "levenberg", "newton", "adam", "variable", "online"]
RACERS: tuple[Racer, ...] = get_args(Racer)
RACER_NAMES: dict[str, str] = {racer: OPTIMIZER_NAMES.get(racer, racer) for racer in RACERS}
LONGEST_TRAIL = 300
FURTHEST_START = 50.0
_LARGEST_ERROR = 1e30


class RaceParams(Params):
    racers: tuple[Racer, ...] = option(
        ("batch", "momentum", "conjugate", "levenberg"), "Optimizers", "Which ones take part.",
        names=RACER_NAMES, effect="restart",
    )  # fmt: skip
    plane: Literal["through", "output", "unit"] = option(
        "through", "Two weights",
        "Into and out of one hidden unit, two into the output, or one unit's first weight and its bias.",
        names={"through": "in and out", "output": "output", "unit": "weight, bias"}, effect="restart",
    )  # fmt: skip
    step_size: float = number(
        0.2, 0, 1e6, "Step size", "μ for batch and momentum, and the first μ of the variable step.",
        log=True, slider=(0.01, 10), effect="restart",
    )  # fmt: skip
    momentum: float = number(0.8, 0, 0.99, "Momentum", "β: the share of the last step repeated.", effect="restart")
    loss: Loss = option(
        "entropy", "Class loss", "What classification minimizes. Regression always uses the squared error.",
        names={"entropy": "cross-entropy"}, task="classes", effect="restart",
    )  # fmt: skip
    hidden: tuple[Annotated[int, Field(ge=1, le=8)], ...] = layer_sizes(
        (5,), 2, 8, "Hidden layers", "The tanh units in each hidden layer."
    )
    damped: bool = option(True, "Damp Newton", "Shortens its step until the error falls.", effect="restart", rare=True)
    online_step: float = number(
        0.05, 0, 1e6, "Online step", "μ for each sample.", log=True, slider=(0.001, 1), effect="restart", rare=True
    )
    adam_step: float = number(
        0.1, 0, 1e6, "Adam's step", "Its μ.", log=True, slider=(0.001, 1), effect="restart", rare=True
    )
    start_across: float = number(
        -2.6, -FURTHEST_START, FURTHEST_START, "Start", "The first of the two weights.", effect="restart", hidden=True
    )
    start_up: float = number(
        2.4, -FURTHEST_START, FURTHEST_START, "Start", "The second of the two.", effect="restart", hidden=True
    )


class RaceState(State):
    whole: list[TrainerState]
    paired: list[TrainerState]
    trails: Floats
    """Each optimizer's two weights after each iteration. The last place always holds the latest."""
    lengths: Ints


class Race(Learner[RaceParams, RaceState]):
    def __init__(
        self, params: RaceParams, x: ArrayLike, d: ArrayLike, seed: int = 0, *, classify: bool = False
    ) -> None:
        self.classify = classify
        self.racers = [racer for racer in RACERS if racer in params.racers]
        super().__init__(params, x, d, seed)

    def _trainer(self, racer: Racer) -> Trainer:
        params = self.params
        by_gradient: dict[str, dict[str, Any]] = {
            "online": {"step_size": params.online_step, "batch_size": 1},
            "batch": {},
            "momentum": {"momentum": params.momentum},
            "adam": {"optimizer": "adam", "step_size": params.adam_step},
        }
        own = by_gradient.get(racer, {"optimizer": racer})
        shared = {name: getattr(params, name) for name in ("hidden", "loss", "damped", "step_size")}
        settings = TrainerParams.model_validate({**shared, "batch_size": max(len(self.x), 1), **own})
        return Trainer(settings, self.x, self.d, self.seed, classify=self.classify)

    @cached_property
    def origin(self) -> Trainer:
        """The network with its random weights, of which the start replaces two."""
        return self._trainer("batch")

    @cached_property
    def _trainers(self) -> list[Trainer]:
        return [self._trainer(racer) for racer in self.racers * 2]

    @property
    def trainers(self) -> list[Trainer]:
        """Those of the whole network, then those of the two weights."""
        for trainer, state in zip(self._trainers, self.state.whole + self.state.paired, strict=True):
            trainer.state = state
        return self._trainers

    @cached_property
    def pair(self) -> Ints:
        """The places of the two weights, in rising order."""
        first, *others = self.origin.network.layers(np.arange(self.origin.network.count))
        if self.params.plane == "output":
            return (others or [first])[-1][:2, 0].copy()
        return np.array([first[0, 0], others[0][0, 0] if others and self.params.plane == "through" else first[-1, 0]])

    @cached_property
    def section(self) -> NetworkError:
        """The error as a function of the two weights."""
        origin = self.origin
        free = np.isin(np.arange(origin.network.count), self.pair)
        return NetworkError(origin.network, origin.state.weights, free, origin.features, origin.targets)

    def start(self) -> RaceState:
        start, count = np.array([self.params.start_across, self.params.start_up]), len(self.racers)
        states = [trainer.start() for trainer in self._trainers]
        for state in states:
            state.weights, state.before = self.section.whole(start), self.section.whole(start)
        for state in states[count:]:
            state.kept = self.section.free.copy()
        trails = np.tile(start, (count, LONGEST_TRAIL, 1))
        return RaceState(whole=states[:count], paired=states[count:], trails=trails, lengths=np.ones(count, np.int64))

    def take_steps(self, count: int) -> int:
        state, trainers, racing = self.state, self.trainers, len(self.racers)
        for taken in range(1, count + 1):
            for place, (whole, paired) in enumerate(zip(trainers[:racing], trainers[racing:], strict=True)):
                a_pass = len(self.x) // whole.batch_size
                if whole.state.search.spent < state.step + taken:
                    whole.advance(a_pass)
                if paired.advance(a_pass) and paired.state.outcome != "converged":
                    state.lengths[place] = min(state.lengths[place] + 1, LONGEST_TRAIL)
                    state.trails[place, state.lengths[place] - 1] = paired.state.weights[self.pair]
            outcomes = {trainer.state.outcome for trainer in trainers}
            if "running" not in outcomes:
                state.outcome = "diverged" if "diverged" in outcomes else "converged"
                return taken
        return count

    def earned(self) -> dict[str, Floats]:
        """Each optimizer's weights after the last iteration that has been paid for."""
        state = self.state
        return {
            racer: own.before if own.search.spent > state.step and state.outcome == "running" else own.weights
            for racer, own in zip(self.racers, state.whole, strict=True)
        }

    def errors(self) -> dict[str, float]:
        origin = self.origin
        return {
            racer: min(origin.network.error(w, origin.features, origin.targets), _LARGEST_ERROR)
            for racer, w in self.earned().items()
        }

    def surface(self, across: Floats, up: Floats, rows: slice) -> Floats:
        """The error on some `rows` at every pair of values of the two weights; a row for each of `up`."""
        network, x, d = self.origin.network, self.origin.features[rows], self.origin.targets[rows]
        y, outputs = np.zeros((len(x), network.stride)), np.empty((len(up), len(across), *d.shape))
        y[:, : x.shape[1]] = x
        place = network.plan[-1 if network.loss == "entropy" else -2, PLACE]
        first, second = network.slots[self.pair]
        _sweep(network.plan, network.packed(self.section.w), y, first, second, across, up, place, outputs)
        errors = network.errors_of(outputs.reshape(-1, d.shape[1]), np.tile(d, (len(up) * len(across), 1)))
        return errors.reshape(len(up), len(across), -1).mean(axis=2)

    def needs(self) -> str | None:
        return self.origin.needs() or (None if self.racers else "Choose an optimizer to race.")

    def wake(self) -> None:
        super().wake()
        for trainer in self.trainers:
            trainer.wake()
            trainer.state.sample = -1
        for own in self.state.paired:
            own.kept = self.section.free.copy()

    def describe(self) -> str:
        for racer, trainer in zip(self.racers * 2, self.trainers, strict=True):
            if trainer.state.outcome == "diverged":
                where = "the whole network" if trainer.state.kept.all() else "the two weights"
                name = RACER_NAMES[racer]
                return f"{name[0].upper()}{name[1:]} diverged on {where}{trainer.describe().removeprefix('Diverged')}"
        return "Every optimizer has reached level ground." if self.state.outcome == "converged" else "Racing."

    def indices_fit(self, state: RaceState) -> bool:
        owns = zip(self._trainers, state.whole + state.paired, strict=True)
        trails_fit = bool(((state.lengths >= 1) & (state.lengths <= LONGEST_TRAIL)).all())
        return trails_fit and all(trainer.indices_fit(own) for trainer, own in owns)


@kernel
def _sweep(
    plan: Ints, w: Floats, y: Floats, first: int, second: int, across: Floats, up: Floats, place: int, outputs: Floats
) -> None:
    rows, stride = y.shape
    flat = y.reshape(rows * stride)
    for row in range(len(up)):
        for column in range(len(across)):
            w[first], w[second] = across[column], up[row]
            forward(plan, w, flat, rows, stride)
            for sample in range(rows):
                for k in range(outputs.shape[3]):
                    outputs[row, column, sample, k] = y[sample, place + k]
