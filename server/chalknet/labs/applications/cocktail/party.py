"""A room with guests and microphones. Sound weakens with distance, and arrives with no delay and no echo."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from chalknet.arrays import Floats
from chalknet.data import sounds
from chalknet.data.dataset import Dataset, Recipe
from chalknet.data.sounds import LENGTH
from chalknet.errors import InputError
from chalknet.labs.presets import Preset

PARTY = "party"
MOST_MICROPHONES, MOST_GUESTS = 6, 7
WIDTH, DEPTH = 6.0, 5.0
MICROPHONES = (2.9, 3.5, 3.9, 2.4, 2.2, 2.1, 2.0, 3.1, 4.1, 3.3, 3.2, 1.6)
SEATS = (0.9, 4.1, 5.1, 4.1, 3.0, 0.55, 0.6, 1.4, 5.4, 1.4, 3.0, 4.5, 0.6, 2.8)
"""Across and up, in meters, for each in turn."""
BINS = 200
CLEAREST = 80.0
_RECORDING = ("your recording",)
_HEIGHT = 0.4


@dataclass(frozen=True)
class Party:
    names: list[str]
    voices: Floats
    """A row a guest, of variance 1."""
    seats: Floats
    microphones: Floats
    hiss: float

    @cached_property
    def mixing(self) -> Floats:
        """A, a row a microphone. They hang a little above the guests, so no distance is 0."""
        return 1 / np.hypot(np.linalg.norm(self.microphones[:, None] - self.seats, axis=2), _HEIGHT)

    @cached_property
    def heard(self) -> Floats:
        """A row a moment."""
        return np.ascontiguousarray((self.mixing @ self.voices + self.hiss * _hiss()[: len(self.microphones)]).T)

    @cached_property
    def loudness(self) -> Floats:
        """Each guest's size in each of BINS stretches of time."""
        return np.sqrt(np.square(self.voices).reshape(len(self.voices), BINS, -1).mean(axis=2))

    def clarity(self, unmixing: Floats) -> Floats:
        """For each output and guest, the guest's power over all else in that output, in decibels."""
        powers = np.square(unmixing @ self.mixing)
        rest = powers.sum(axis=1, keepdims=True) - powers + self.hiss**2 * np.square(unmixing).sum(axis=1)[:, None]
        return np.clip(10 * np.log10((powers + 1e-30) / np.maximum(rest, 1e-30)), -CLEAREST, CLEAREST)

    def separation(self, unmixing: Floats) -> float:
        """The clarity of the guest who fares worst, in the output where they are clearest."""
        return float(self.clarity(unmixing).max(axis=0).min())


@cache
def _hiss() -> Floats:
    return np.random.default_rng(7).standard_normal((MOST_MICROPHONES, LENGTH))


def places(chosen: tuple[float, ...], usual: tuple[float, ...]) -> Floats:
    return np.clip(np.reshape(chosen + usual[len(chosen) :], (-1, 2)), 0, [WIDTH, DEPTH])


def is_party(data: Dataset) -> bool:
    """Any other data is a table of signals that are already mixed."""
    return data.recipe is not None and data.recipe.preset == PARTY and not data.edited


def with_recording(samples: Floats) -> Dataset:
    """Starts where the sound does."""
    if samples.std() < 1e-4:
        raise InputError("That recording is silent. Check the microphone, and try again.")
    swings = np.abs(samples - samples.mean())
    kept = samples[max(int(np.argmax(swings > 0.1 * swings.max())) - 400, 0) :][:LENGTH]
    data = Dataset.of(kept[:, None], features=_RECORDING, box=[(-1, 1)])
    return data.model_copy(update={"recipe": Recipe(preset=PARTY)})


def recording_in(data: Dataset) -> Floats | None:
    return sounds.standard(data.x[:, 0]) if data.features == _RECORDING and len(data) else None


def _glimpse() -> Dataset:
    """The settings make the party's sound. Its data is only a sample of two mixed voices, for the thumbnail."""
    voices = np.column_stack([sounds.guest("man"), sounds.guest("woman")])[::100]
    return Dataset.of(voices @ [[1, 0.35], [0.35, 1]], box=[(-4, 4)] * 2)


PRESETS = (
    Preset.fixed(PARTY, "A party", _glimpse, at_party=True),
    Preset("hearts", "Two hearts", lambda random, _size, _noise: sounds.heartbeats(random)),
)
