"""Made-up signals to mix: the guests at a party, and the heartbeats of a mother and her unborn child."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.random import Generator

from chalknet.arrays import Floats
from chalknet.data import words
from chalknet.data.dataset import Dataset
from chalknet.data.media import SAMPLE_RATE

Guest = Literal["man", "woman", "music", "siren", "rain", "wind"]

SECONDS = 4
LENGTH = SECONDS * SAMPLE_RATE
HEART_RATE_HERTZ = 250
_TUNE = (4, 4, 5, 7, 7, 5, 4, 2, 0, 0, 2, 4, 4, 2, 2, 2)
"""The Ode to Joy, in semitones above C."""


@cache
def guest(name: Guest) -> Floats:
    """With mean 0 and variance 1."""
    time = np.arange(LENGTH) / SAMPLE_RATE
    if name == "man":
        return standard(_speech(0, words.DIGITS[1:], pause=0.12))
    if name == "woman":
        return standard(_speech(1, words.COMMANDS, pause=0.25))
    if name == "music":
        note, age = np.divmod(time, SECONDS / len(_TUNE))
        phase = 2 * np.pi * 523.25 * 2 ** (np.array(_TUNE)[note.astype(int)] / 12) * age
        return standard((np.sin(phase) + 0.4 * np.sin(2 * phase)) * np.exp(-14 * age) * np.minimum(300 * age, 1))
    if name == "siren":
        return standard(np.sin(2 * np.pi * 800 * time + 330 * np.sin(2 * np.pi * 0.75 * time)))
    hiss = np.random.default_rng(int(name == "wind")).standard_normal(LENGTH)
    return standard(np.convolve(hiss, np.hanning(12), "same") if name == "wind" else hiss)


def standard(sound: Floats) -> Floats:
    """Cut or repeated to the party's length, with mean 0 and variance 1."""
    fitted = np.resize(sound, LENGTH)
    return (fitted - fitted.mean()) / (fitted.std() or 1)


def _speech(voice: int, said: tuple[str, ...], pause: float) -> Floats:
    corpus, silence = words.synthetic(), np.zeros(int(pause * SAMPLE_RATE))
    takes = [np.argmax((corpus.words == corpus.vocabulary.index(word)) & (corpus.speakers == voice)) for word in said]
    return np.concatenate([part for take in takes for part in (corpus.sounds[int(take)], silence)])


def heartbeats(random: Generator) -> Dataset:
    """Ten seconds of five leads. The mother's heart beats 78 times a minute, and the child's, far fainter, 140."""
    time = np.arange(10 * HEART_RATE_HERTZ) / HEART_RATE_HERTZ

    def wave(per_minute: float, after: float, width: float) -> Floats:
        return np.exp(-0.5 * (((time - after + 30 / per_minute) % (60 / per_minute) - 30 / per_minute) / width) ** 2)

    mother = wave(78, 0.3, 0.012) - 0.3 * wave(78, 0.335, 0.012) + 0.25 * wave(78, 0.55, 0.045)
    child = wave(140, 0.12, 0.007) - 0.5 * wave(140, 0.14, 0.007)
    sources = np.column_stack([mother, 0.07 * child, 0.05 * np.sin(1.6 * time), 0.03 * np.sin(2 * np.pi * 50 * time)])
    mixing = [[1, 0.9, 0.8, 0.7], [-0.7, 1, -0.6, 1], [0.8, -1, 1, 0.5], [0.6, 0.7, -1, -0.9], [1.4, 0, 0.5, 0.4]]
    leads = sources @ np.transpose(mixing) + random.normal(0, 0.004, (len(time), len(mixing)))
    names = [*(f"belly {lead}" for lead in range(1, 5)), "chest"]
    return Dataset.of(leads, features=names, note="Synthetic heartbeats.")
