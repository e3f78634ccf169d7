"""The data that a lab offers, and the experiments that it suggests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from chalknet.data.dataset import Dataset, Recipe
from chalknet.data.generators import Maker, drifted
from chalknet.labs.edits import Edit


@dataclass(frozen=True)
class Preset:
    id: str
    title: str
    make: Maker
    _: KW_ONLY
    size: int = 0
    """0 for a set of fixed size, which then offers no size, noise or drift."""
    noise: float = 0.0
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What this data needs in place of the lab's defaults."""

    @classmethod
    def fixed(cls, id: str, title: str, load: Callable[[], Dataset], **settings: Any) -> "Preset":
        return cls(id, title, lambda _random, _size, _noise: load(), settings=settings)

    def data(self, recipe: Recipe | None = None) -> Dataset:
        """The same points every time: a new seed changes the learner, not its data."""
        asked = recipe if recipe and self.size else Recipe(preset=self.id)
        size, noise = asked.size or self.size, self.noise if asked.noise is None else asked.noise
        data = self.make(np.random.default_rng(0), size, noise)
        if asked.drift:
            data = drifted(data, asked.drift)
        used = Recipe(preset=self.id, size=size or None, noise=noise, drift=asked.drift)
        return data.model_copy(update={"recipe": used})


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """One click sets it up, and Play runs it for `steps`. The tests assert `check` on the lab at the end."""

    title: str
    question: str
    """What the class should predict. It does not give the answer away."""
    answer: str
    choices: Sequence[str] = ()
    """What a class votes on, in a lesson."""
    correct: int | None = None
    """The place of the right choice."""
    steps: int
    check: Callable[[Any], object]
    preset: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    edits: Sequence[Edit] = ()
    seed: int = 0
    speed: float | None = None
    """Steps a second, if the lab's own would be too slow or too fast."""
    fails: bool = False
    """It shows the method failing. Every lab has one."""
