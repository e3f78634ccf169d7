"""The lab's settings, and the features that its network can be fed."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from chalknet.arrays import Floats
from chalknet.labs.settings import DataSettings
from chalknet.learners.mlp import MOST_LAYERS
from chalknet.learners.params import number, option
from chalknet.learners.trainer import Trainer, TrainerParams

Feature = Literal["plain", "squares", "products", "sines"]
_MAKERS: dict[Feature, Callable[[Floats], Floats]] = {
    "plain": lambda x: x,
    "squares": lambda x: x * x,
    "products": lambda x: x[:, :-1] * x[:, 1:],
    "sines": lambda x: np.sin(3 * x),
}


class Settings(TrainerParams, DataSettings):
    features: tuple[Feature, ...] = option(
        ("plain",), "Features", "What the network is fed. Products are of neighboring inputs.",
        names={"plain": "x", "squares": "x²", "products": "x₁x₂", "sines": "sin 3x"}, effect="restart",
    )  # fmt: skip
    early_stopping: bool = option(
        False, "Early stopping", "Sets a quarter of the training points aside, and stops when they fit no better.",
        effect="restart", rare=True,
    )  # fmt: skip
    patience: int = number(
        100, 1, 100_000, "Patience", "How many checks may pass without a new best. There is about one a pass.",
        log=True, slider=(1, 1_000), rare=True, when={"early_stopping": (True,)},
    )  # fmt: skip
    show_deltas: bool = option(
        False, "Sensitivity network", "The mirrored network that carries each sample's error back, with numbers.",
        effect="view",
    )  # fmt: skip
    show_warp: bool = option(True, "Hidden space", "How a hidden layer warps the plane.", effect="view")
    show_gradient: bool = option(
        False, "Gradient check", "Backprop's slopes against those found by nudging each weight.",
        effect="view", rare=True,
    )  # fmt: skip
    warped_layer: int = number(
        MOST_LAYERS, 1, MOST_LAYERS, "Layer shown", "Whose hidden space is drawn; past the last means the last.",
        effect="view", rare=True, when={"show_warp": (True,)},
    )  # fmt: skip


class FeatureTrainer(Trainer):
    params: Settings

    def expand(self, x: Floats) -> Floats:
        chosen = self.params.features
        if chosen == ("plain",) or self._starved:
            return x
        return np.hstack([make(x) for feature, make in _MAKERS.items() if feature in chosen])

    def feature_names(self, names: tuple[str, ...]) -> list[str]:
        made = {
            "plain": names,
            "squares": [f"{name}²" for name in names],
            "products": [names[place] + names[place + 1] for place in range(len(names) - 1)],
            "sines": [f"sin 3{name}" for name in names],
        }
        chosen = ("plain",) if self._starved else self.params.features
        return [name for feature, each in made.items() if feature in chosen for name in each]

    @property
    def _starved(self) -> bool:
        return not set(self.params.features) - ({"products"} if self.x.shape[1] == 1 else set())

    def needs(self) -> str | None:
        return "Choose a feature to feed the network." if self._starved else super().needs()
