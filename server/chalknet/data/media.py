"""A sound or a picture from the user, which their browser has already decoded."""

from dataclasses import dataclass

from chalknet.arrays import Floats

SAMPLE_RATE = 8_000
MOST_SECONDS = 30
LONGEST_SIDE = 512


@dataclass(frozen=True)
class Media:
    values: Floats
    """Mono samples at SAMPLE_RATE in [-1, 1], or rows of gray pixels in [0, 1] with the top row first."""
    name: str
    """The word that the user typed for it, or else its file's name."""
