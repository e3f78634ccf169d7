"""Learning to read digits, a sample a step (LeCun and others, 1989), and then Optimal Brain Damage (1990).

    plain:            w ← w − μ ∂E/∂w
    diagonal Newton:  w ← w − μ / (λ + h) ∂E/∂w,  where h is a running estimate of that weight's ∂²E/∂w²

Once the passes are over, the parameters of least saliency ½ h w² are cut, a tenth at a time, and the rest retrained.

>>> upright, flat = np.full((2, 16, 16), -1.0)
>>> upright[:, 7:9] = flat[7:9] = 1
>>> images = np.reshape([upright, flat], (2, 256))
>>> reader = Reader(ReaderParams(), images, [1, 7])
>>> reader.advance(1_000), reader.predict(images).tolist()
(46, [1, 7])
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy
from numpy.typing import ArrayLike
from pydantic import Field, field_validator

from chalknet.arrays import Flags, Floats, Ints, Singles
from chalknet.errors import InputError
from chalknet.learners.learner import Learner, State
from chalknet.learners.lenet.fabrication import SHIFTED, UNCHANGED, WARPED, lesson
from chalknet.learners.lenet.networks import DigitNetwork, Images, network_of
from chalknet.learners.lenet.shared_backprop import DIGITS, SIDE
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import ORDER_HELP, ORDERS, RANDOM, Order, substream

BLOCK = 1_000
"""Step sizes and curvatures are revised, and divergence is looked for, once in so many steps."""
CUT_SHARE, LARGEST_WEIGHT = 0.1, 50.0
_PROBES, _SALIENCY_PROBES = 40, 1_000
_FABRICATIONS = {"none": UNCHANGED, "shifted": SHIFTED, "warped": WARPED}


@dataclass(frozen=True)
class Recipe:
    passes: int
    step_size: float
    damping: float = 0.0
    """λ of the diagonal Newton step; 0 takes a plain step."""
    entropy: bool = False
    fabricate: str = "none"
    anneals: bool = False
    """The step size falls in a straight line to zero."""
    decay: float = 0.0
    """Of the weights, but not the biases."""


# Chosen on the last quarter of the USPS training digits, held out.
RECIPES = {
    "1989": Recipe(23, 0.0004, damping=0.03),
    "plain": Recipe(23, 0.006),
    "best": Recipe(250, 0.005, entropy=True, fabricate="warped", anneals=True, decay=1e-4),
}


class ReaderParams(Params):
    recipe: Literal["1989", "plain", "best"] = option(
        "1989", "Recipe",
        "1989: squared error and a diagonal Newton step. Plain: one step size for all. "
        "Best: cross-entropy, warped digits and a falling step size.",
        effect="restart",
    )  # fmt: skip
    network: Literal["shared", "untied", "dense"] = option(
        "shared", "Network",
        "Shared: the units of a map use one kernel. Untied: the same wires, each with its own weight. "
        "Dense: 40 hidden units that see every pixel.",
        effect="restart",
    )  # fmt: skip
    fabricate: Literal["auto", "none", "shifted", "warped"] = option(
        "auto", "Fabricate digits",
        "Moves each training digit by up to a pixel, or bends it and changes its pen. Auto follows the recipe.",
    )  # fmt: skip
    damage: float = number(
        0.0, 0.0, 0.95, "Brain damage",
        "The share of the parameters to cut once training is over, a tenth at a time, with retraining.",
    )  # fmt: skip
    passes: int = number(
        0, 0, 10_000, "Passes", "Through the training digits. Auto follows the recipe.",
        log=True, slider=(1, 500), zero="auto", effect="restart",
    )  # fmt: skip
    step_size: float = number(
        0.0, 0.0, 1.0, "Step size", "μ in the rule. Auto follows the recipe.",
        log=True, slider=(1e-5, 1), zero="auto", rare=True,
    )  # fmt: skip
    order: Order = option("shuffled", "Order", ORDER_HELP, rare=True)

    @field_validator("recipe", mode="before")
    @classmethod
    def _year_as_name(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int) else value


class ReaderState(State):
    weights: Floats
    """Every parameter, biases included. The array is replaced, never changed."""
    before: Floats
    """Those that the last step began from."""
    curvatures: Floats
    kept: Flags
    shown: Singles
    """The last image, as it was fabricated."""
    label: int = Field(default=0, ge=0, lt=DIGITS)
    cut_at: int = Field(default=0, ge=0, le=2**53)
    """The step of the latest cut; 0 before any."""


class Reader(Learner[ReaderParams, ReaderState]):
    """`x` holds rows of 16×16 pixels, with ink 1 and paper −1, and `d` the digits."""

    @cached_property
    def recipe(self) -> Recipe:
        return RECIPES[self.params.recipe]

    @cached_property
    def network(self) -> DigitNetwork:
        return network_of(self.params.network, self.recipe.entropy)

    @property
    def fabrication(self) -> str:
        return self.recipe.fabricate if self.params.fabricate == "auto" else self.params.fabricate

    @property
    def passes(self) -> int:
        return self.params.passes or self.recipe.passes

    @property
    def end(self) -> int:
        """The step at which the training, or the retraining after a cut, is over."""
        cut_at = self.state.cut_at
        return cut_at + len(self.x) * (max(2, self.passes // 8) if cut_at else self.passes)

    @property
    def cuts_due(self) -> int:
        return max(0, round(self.params.damage * self.network.count) - int((~self.state.kept).sum()))

    def start(self) -> ReaderState:
        if self.x.shape[1] != SIDE**2 or not np.isin(self.d, range(DIGITS)).all():
            raise InputError("The reader learns the digits 0 to 9 from rows of 256 pixels.")
        fan_in = self.network.fan_in
        reach = np.where(fan_in > 0, 1 / np.sqrt(np.maximum(fan_in, 1)), 0)
        weights = reach * np.random.default_rng(self.seed).uniform(-1, 1, len(reach))
        weights = weights.astype(np.float32).astype(np.float64)
        return ReaderState(
            weights=weights,
            before=weights,
            curvatures=np.zeros(len(weights)),
            kept=np.ones(len(weights), bool),
            shown=np.full(SIDE**2, -1, np.float32),
        )

    def step_size(self, step: int) -> float:
        """μ for the step that follows `step` others. Retraining always anneals."""
        full, began = self.params.step_size or self.recipe.step_size, self.state.cut_at
        if not (self.recipe.anneals or began):
            return full
        return full * max(0, 1 - max(step - step % BLOCK - began, 0) / max(self.end - began, 1))

    def rates(self, step: int) -> Floats:
        """Each parameter's own step size."""
        state, damping = self.state, self.recipe.damping
        return self.step_size(step) * state.kept / (damping + state.curvatures if damping else 1.0)

    def take_steps(self, count: int) -> int:
        state, step, last = self.state, self.state.step, self.state.step + count
        while step < last and state.outcome == "running":
            if step >= self.end:
                if not self.cuts_due:
                    state.outcome, state.before = "converged", state.weights
                    return 1
                self._cut(step)
            if step % BLOCK == 0:
                self._revise(step)
            stop = min(last, self.end, step - step % BLOCK + BLOCK)
            finished = stop == self.end and not self.cuts_due
            self._learn(step, stop)
            step = stop
            if (step % BLOCK == 0 or step == self.end) and np.abs(state.weights).max() > LARGEST_WEIGHT:
                state.outcome = "diverged"
            elif finished:
                state.outcome = "converged"
        return step - state.step

    def _learn(self, step: int, stop: int) -> None:
        state, kind = self.state, _FABRICATIONS[self.fabrication]
        images, rows = lesson(self.x, ORDERS[self.params.order], self.seed, step, stop - step, kind)
        labels = self.d[rows].astype(np.int64)
        state.before, state.weights = self.network.learn(state.weights, self.rates(step), images, labels)
        state.shown, state.label = images[-1].copy(), int(labels[-1])

    def _revise(self, step: int) -> None:
        state, recipe = self.state, self.recipe
        if recipe.damping:
            fresh = self._curvatures(step, _PROBES)
            state.curvatures = 0.75 * state.curvatures + 0.25 * fresh if step else fresh
        if recipe.decay:
            shrink = np.exp(-BLOCK * self.step_size(step) * recipe.decay)
            state.weights = np.where(self.network.fan_in > 0, shrink * state.weights, state.weights)

    def _curvatures(self, step: int, count: int) -> Floats:
        images, _ = lesson(self.x, RANDOM, substream(self.seed, 1), step, count, _FABRICATIONS[self.fabrication])
        return self.network.curvatures(self.state.weights, images)

    def _cut(self, step: int) -> None:
        state = self.state
        saliencies = np.where(state.kept, 0.5 * self._curvatures(step, _SALIENCY_PROBES) * state.weights**2, np.inf)
        count = min(self.cuts_due, round(CUT_SHARE * len(saliencies)))
        state.kept[np.argsort(saliencies, kind="stable")[:count]] = False
        state.weights, state.cut_at = np.where(state.kept, state.weights, 0.0), step

    def outputs(self, images: Images) -> Floats:
        """Ten for each image: tanh, or under cross-entropy probabilities."""
        sums = self.network.sums(self.state.weights, images)
        return scipy.special.softmax(sums, axis=1) if self.recipe.entropy else np.tanh(sums)

    def predict(self, x: ArrayLike) -> Ints:
        return self.network.sums(self.state.weights, self.inputs(x)).argmax(axis=1)

    def describe(self) -> str:
        state = self.state
        if state.outcome == "diverged":
            safe = self.recipe.step_size
            return (
                f"Diverged: the step size is too large, so the weights blew up and the units saturated. Try {safe:g}."
            )
        left = f"{state.kept.sum():,} of {len(state.kept):,} parameters"
        if state.outcome == "converged":
            passes = f"{self.passes} {'pass' if self.passes == 1 else 'passes'}"
            return f"Finished, with {left} left." if state.cut_at else f"Finished its {passes}."
        if state.cut_at:
            return f"Retraining {left}."
        return f"Learning: pass {min(state.step // len(self.x) + 1, self.passes)} of {self.passes}."

    def indices_fit(self, state: ReaderState) -> bool:
        sizes = np.abs([state.weights, state.before]).max()
        return bool(state.cut_at <= state.step and state.curvatures.min() >= 0 and sizes < 1e30)
