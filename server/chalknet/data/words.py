"""Spoken words: the bundled synthetic ones, and the real spoken digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalknet.arrays import Flags, Floats, Ints
from chalknet.data import downloads
from chalknet.data.downloads_sets import PUBLISHED

BUNDLED = files("chalknet.data") / "sets" / "words.npz"
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
COMMANDS = ("yes", "no", "go", "stop", "start", "help", "enter", "erase", "repeat", "rubout")
_MU = 63


@dataclass(frozen=True, eq=False)
class Corpus:
    vocabulary: tuple[str, ...]
    sounds: Sequence[NDArray[Any]]
    """Mono at 8 kHz, at any loudness."""
    words: Ints
    """Each sound's place in the vocabulary."""
    speakers: Ints
    is_test: Flags
    note: str


@cache
def no_words(vocabulary: tuple[str, ...]) -> Corpus:
    return Corpus(vocabulary, [], np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, bool), "")


def compand(samples: Floats) -> NDArray[np.int8]:
    """One byte a sample, with finer steps near silence, as on a telephone line."""
    return np.round(127 * np.sign(samples) * np.log1p(_MU * np.abs(samples)) / np.log1p(_MU)).astype(np.int8)


@cache
def synthetic() -> Corpus:
    """Twenty words, by six voices at five speeds and pitches. One take in five is for testing."""
    with BUNDLED.open("rb") as file, np.load(file) as archive:
        codes, lengths, (words, voices, takes) = archive["codes"], archive["lengths"], archive["word_voice_take"].T
    levels = np.arange(-128, 128) / 127
    expanded = (np.sign(levels) * np.expm1(np.abs(levels) * np.log1p(_MU)) / _MU).astype(np.float32)
    sounds = np.split(expanded[codes.astype(np.int16) + 128], np.cumsum(lengths)[:-1])
    return Corpus(DIGITS + COMMANDS, sounds, words, voices, takes == 0, "Synthetic words, spoken by eSpeak NG.")


def spoken_digits() -> Corpus:
    """Empty until they have been downloaded."""
    return _spoken_digits() if downloads.is_present("fsdd") else no_words(DIGITS)


@cache
def _spoken_digits() -> Corpus:
    recordings = downloads.fsdd()
    return Corpus(
        DIGITS,
        [recording.samples for recording in recordings],
        np.array([recording.digit for recording in recordings]),
        np.unique([recording.speaker for recording in recordings], return_inverse=True)[1],
        np.array([recording.is_test for recording in recordings]),
        f"{PUBLISHED['fsdd'].credit}.",
    )
