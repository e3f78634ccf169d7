"""ALVINN (Pomerleau, 1989 and 1991): a 960-4-30 network learns to steer while it watches someone drive.

Each output stands for one steering direction, and the target d is a hill round the driver's. A good driver never shows
how to recover, so each image is also shifted and turned 14 ways, with the steering worked out again for each. These 15
patterns replace the 10 with the lowest error, and 5 at random, in a buffer of 200. A step is one image, and then one
pass of back-propagation through the buffer. After the lesson the network steers, by the center of its own hill.

>>> driver = Driver(DriverParams())
>>> driver.advance(400), driver.state.departures
(400, 0)
"""

import math
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats, Ints
from chalknet.learners.alvinn.camera import COLUMNS, PIXELS, ROWS, fabricate, photograph
from chalknet.learners.alvinn.road import HALF_WIDTH, SHARPEST, Road, displaced, driven, steering_if_displaced
from chalknet.learners.backprop import LINEAR, PLACE, add_products, backward, forward
from chalknet.learners.kernel import lean_kernel
from chalknet.learners.lanes import aligned_zeros
from chalknet.learners.learner import Learner, State
from chalknet.learners.network import Network, shared_network
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import substream

OUTPUTS, BUFFER, VIEWS, TRAIL = 30, 200, 15, 60
DIRECTIONS = np.linspace(-SHARPEST, SHARPEST, OUTPUTS)
WIDEST_SHIFT, WIDEST_TURN = 1.25, math.radians(6)
SHOVE = (1.0, math.radians(6))
GUST_EVERY = 70
LARGEST_WEIGHT = 100.0
_HILL = math.sqrt(10) * (DIRECTIONS[1] - DIRECTIONS[0])
_CONTRAST = 0.15
"""Scales the retina so that its 960 inputs together are about as loud as the few hidden units."""
POSE, SHIFT, TURN, STEERING = slice(0, 3), 3, 4, 5
_FURTHEST = 1e12


class DriverParams(Params):
    teacher: Literal["program", "you"] = option(
        "program", "Teacher", "Who drives during the lesson. You steer with the arrow keys."
    )
    lesson: int = number(
        150, 0, 10**9, "Lesson", "How many images it learns from before it takes the wheel.", slider=(0, 1_000)
    )
    fabricate: bool = option(True, "Fabricated views", "Adds 14 shifted and turned views of each image.")
    gusts: bool = option(True, "Gusts", "Shoves the car now and then while the network drives.")
    hidden: int = number(4, 1, 16, "Hidden units", "ALVINN drove with four or five.", effect="restart")
    step_size: float = number(0.15, 1e-6, 100, "Step size μ", "For each pattern.", log=True, slider=(1e-3, 30))
    replace: Literal["easiest", "oldest"] = option(
        "easiest", "Replace", "Which patterns make way: 10 of low error and 5 at random, or simply the oldest.",
        rare=True,
    )  # fmt: skip
    bends: float = number(0.9, 0, 1.5, "Bends", "How sharply the road winds.", effect="restart", rare=True)
    noise: float = number(0.1, 0, 1, "Camera noise", "The largest error in a pixel.", effect="restart", rare=True)


class DriverState(State):
    weights: Floats
    pose: Floats
    wheel: float = Field(default=0.0, ge=-SHARPEST, le=SHARPEST)
    patterns: Floats
    """The buffer, as the recipe for each image: the real pose, the shift and turn, and then the right steering."""
    errors: Floats
    born: Ints
    """The step at which each pattern came."""
    filled: int = Field(default=0, ge=0, le=BUFFER)
    trail: Floats
    """The latest positions, oldest first, each with 1 where the network drove and 2 where it was put back."""
    departures: int = Field(default=0, ge=0)
    """While the network drove."""


def retina(images: Floats) -> Floats:
    """Rows of inputs. Each image's mean is taken off, so the brightness of the day does not matter."""
    rows = images.reshape(-1, PIXELS)
    return _CONTRAST * (rows - rows.mean(axis=1, keepdims=True))


def hill(steering: Floats | float) -> Floats:
    return np.exp(-np.square(np.subtract.outer(steering, DIRECTIONS) / _HILL))


def steering_of(outputs: Floats) -> Floats:
    """For each row, the center of mass of the hill round the most active unit."""
    mass = outputs * (np.abs(np.arange(OUTPUTS) - outputs.argmax(axis=1)[:, None]) <= 4) + 1e-300
    return np.clip(mass @ DIRECTIONS / mass.sum(axis=1), -SHARPEST, SHARPEST)


@lean_kernel
def _pass(
    plan: Ints, w: Floats, signals: Floats, targets: Floats, order: Ints, step_size: float,
    delta: Floats, errors: Floats,
) -> None:  # fmt: skip
    """Each row of `signals` starts with a pattern's inputs."""
    one, stride, outputs = int(np.int64(1)), len(delta), plan[-2, PLACE]
    for pattern in order:
        y = signals[pattern]
        forward(plan, w, y, one, stride)
        errors[pattern] = 0.0
        for k in range(OUTPUTS):
            delta[outputs + k] = targets[pattern, k]
            errors[pattern] += 0.5 * (targets[pattern, k] - y[outputs + k]) ** 2
        backward(plan, w, y, delta, one, stride, int(np.int64(LINEAR)))
        add_products(plan, w, y, delta, one, stride, step_size)


class Driver(Learner[DriverParams, DriverState]):
    def __init__(self, params: DriverParams, seed: int = 0) -> None:
        self.network: Network = shared_network((PIXELS, params.hidden, OUTPUTS), "tanh", "logistic", "entropy")
        self.road = Road.random(substream(seed, 0), params.bends)
        super().__init__(params, np.empty((0, 0)), seed=seed)

    def start(self) -> DriverState:
        weights, pose = self.network.random_weights(np.random.default_rng(self.seed), 0.1), self.road.pose(0.0)
        # Most outputs are off at any time, and starting there spares the hidden units from learning it.
        self.network.layers(weights)[-1][-1] -= 1.5
        return DriverState(
            weights=weights,
            pose=pose,
            patterns=np.zeros((BUFFER, 6)),
            errors=np.zeros(BUFFER),
            born=np.zeros(BUFFER, int),
            trail=np.tile([*pose[:2], 0.0], (TRAIL, 1)),
        )

    def needs(self) -> None:
        return None

    @property
    def learning(self) -> bool:
        return self.state.step < self.params.lesson

    def take_steps(self, count: int) -> int:
        state, params, taken = self.state, self.params, 0
        while taken < count and state.outcome == "running":
            step = state.step + taken
            alone = step >= params.lesson
            if alone:
                if params.gusts and (step - params.lesson) % GUST_EVERY == GUST_EVERY // 2:
                    self.shove(1 if substream(substream(self.seed, 2), step) % 2 else -1)
                state.wheel = float(self.steer(self.photograph(state.pose))[0])
            else:
                state.wheel = self.road.steering(state.pose) if params.teacher == "program" else state.wheel
                self._learn(step)
            self._drive(alone)
            taken += 1
        return taken

    def photograph(self, pose: Floats) -> Floats:
        return photograph(self.road, pose, self.params.noise)

    def steer(self, images: Floats) -> Floats:
        return steering_of(self.network.outputs(self.state.weights, retina(images)))

    def shove(self, side: int) -> None:
        self.state.pose = displaced(self.state.pose, side * SHOVE[0], side * SHOVE[1])

    def _drive(self, alone: bool) -> None:
        state = self.state
        state.pose = driven(state.pose, state.wheel)
        lost = abs(self.road.offset(state.pose)) > HALF_WIDTH
        state.trail[:-1], state.trail[-1] = state.trail[1:], (*state.pose[:2], 2 if lost else alone)
        if lost:
            state.pose, state.wheel = self.road.pose(state.pose[1]), 0.0
            state.departures += alone

    def _learn(self, step: int) -> None:
        state, random = self.state, np.random.default_rng([self.seed, step])
        count = VIEWS if self.params.fabricate else 1
        shifts, turns = random.uniform(-1, 1, (2, count)) * [[WIDEST_SHIFT], [WIDEST_TURN]]
        shifts[0] = turns[0] = 0.0
        places = self._make_way(count, step, random)
        state.patterns[places, POSE] = state.pose
        state.patterns[places, SHIFT:] = np.column_stack(
            [shifts, turns, steering_if_displaced(state.wheel, shifts, turns)]
        )
        state.born[places] = step
        network, order = self.network, random.permutation(state.filled)
        packed, targets = network.packed(state.weights), hill(state.patterns[:, STEERING])
        delta = aligned_zeros(network.stride)
        _pass(network.plan, packed, self._signals(), targets, order, self.params.step_size, delta, state.errors)
        state.weights = packed[network.slots]
        if np.abs(state.weights).max() > LARGEST_WEIGHT:
            state.outcome = "diverged"

    def _make_way(self, count: int, step: int, random: np.random.Generator) -> Ints:
        """The places for `count` new patterns: empty ones first. Of the others, two in three are the easiest."""
        state, used = self.state, self.state.filled
        state.filled = min(used + count, BUFFER)
        wanted = used + count - state.filled
        if self.params.replace == "oldest":
            taken = np.argsort(state.born[:used], kind="stable")[:wanted]
        else:
            ranked, easiest = np.argsort(state.errors[:used], kind="stable"), (2 * wanted + step % 3) // 3
            taken = np.append(ranked[:easiest], random.permutation(ranked[easiest:])[: wanted - easiest])
        return np.append(np.arange(used, state.filled), taken)

    @cached_property
    def _developed(self) -> tuple[Floats, Floats]:
        """The recipes whose images have been made, and the rows of signals that start with those images."""
        stride = self.network.stride
        return np.full((BUFFER, STEERING), np.nan), aligned_zeros(BUFFER * stride).reshape(BUFFER, stride)

    def _signals(self) -> Floats:
        (made, signals), recipes = self._developed, self.state.patterns[: self.state.filled, :STEERING]
        stale = np.flatnonzero((made[: len(recipes)] != recipes).any(axis=1))
        signals[stale, :PIXELS], made[stale] = retina(self.images(stale)), recipes[stale]
        return signals

    def newest(self) -> Ints:
        """The places of the latest 15 patterns, from the one that steers furthest left."""
        state = self.state
        places = np.argsort(-state.born[: state.filled], kind="stable")[:VIEWS]
        return places[np.argsort(state.patterns[places, STEERING], kind="stable")]

    def images(self, places: Ints) -> Floats:
        """Those of some patterns in the buffer."""
        views, originals = np.empty((len(places), ROWS, COLUMNS)), dict[bytes, Floats]()
        for view, recipe in zip(views, self.state.patterns[places], strict=True):
            if (key := recipe[POSE].tobytes()) not in originals:
                originals[key] = self.photograph(recipe[POSE])
            fabricate(originals[key], recipe[SHIFT], recipe[TURN], view)
        return views

    def departures_on(self, roads: int, steps: int = 3 * GUST_EVERY, *, gusts: bool = True) -> int:
        """How often it leaves that many roads which it has never seen, driving alone."""
        params, count = self.params.model_copy(update={"lesson": 0, "gusts": gusts}), 0
        for road in range(roads):
            trial = Driver(params, substream(substream(self.seed, 1), road))
            trial.state.weights = self.state.weights
            trial.advance(steps)
            count += trial.state.departures
        return count

    def resume(self, earlier: Self) -> None:
        super().resume(earlier)
        if self.params.teacher != earlier.params.teacher:
            self.state.wheel = 0.0

    def indices_fit(self, state: DriverState) -> bool:
        """A fabricated view looks up pixels by its shift and turn, so those count as indices too."""
        moves = np.abs(state.patterns[:, SHIFT:]) <= [WIDEST_SHIFT, WIDEST_TURN, SHARPEST]
        near = all(np.abs(part).max() < _FURTHEST for part in (state.pose, state.patterns, state.trail))
        return bool(near and moves.all())

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return "Diverged: steps this large drove the weights into saturation. Try a step size of 0.15."
        if not self.learning:
            return "The network is driving, and no longer learns."
        driver = "You are" if self.params.teacher == "you" else "The teacher is"
        return f"{driver} driving. The network takes the wheel at image {self.params.lesson:,}."
