"""The user's own vocabulary. It is kept as a data set, so that scenes and undo hold it like any other.

A row is a take's number and then a stretch of its samples, and the row's class is the word.
"""

import numpy as np

from chalknet.arrays import Floats
from chalknet.data.dataset import MOST_CLASSES, Dataset
from chalknet.data.media import SAMPLE_RATE
from chalknet.data.words import Corpus
from chalknet.errors import InputError

MOST_TAKES, LONGEST_SECONDS, LONGEST_NAME = 200, 2, 40
TEST_EVERY = 4
_MARKER = "spoken word"
_STRETCH = SAMPLE_RATE // 100
_PAUSE, _SHORTEST, _MARGIN = 25, 10, 4
"""In stretches: the silence that parts two takes, the least sound that makes one, and what is kept around it."""
_QUIETEST = 1e-3


def takes_in(samples: Floats) -> list[Floats]:
    """The words in a recording, told apart by the pauses between them, each at full loudness."""
    stretches = samples[: len(samples) - len(samples) % _STRETCH].reshape(-1, _STRETCH)
    loudness = stretches.std(axis=1)
    if loudness.max(initial=0) < _QUIETEST:
        raise InputError("That recording is silent. Check the microphone, and try again.")
    # Some recordings are cut so closely that their quietest part is still speech.
    floor = np.clip(3 * np.quantile(loudness, 0.1), 0.04 * loudness.max(), 0.3 * loudness.max())
    loud = np.flatnonzero(loudness > floor)
    runs = [run for run in np.split(loud, np.flatnonzero(np.diff(loud) > _PAUSE) + 1) if len(run) >= _SHORTEST]
    if not runs:
        raise InputError("No word can be heard in that recording.")
    takes = [stretches[max(run[0] - _MARGIN, 0) : run[-1] + 1 + _MARGIN].ravel() for run in runs]
    if max(map(len, takes)) > LONGEST_SECONDS * SAMPLE_RATE:
        raise InputError(f"A word may last at most {LONGEST_SECONDS} seconds. Leave a quiet pause between words.")
    return [take / np.abs(take).max() for take in takes]


def adding(data: Dataset, word: str, takes: list[Floats]) -> Dataset:
    word = " ".join(word.lower().split())[:LONGEST_NAME]
    if not word:
        raise InputError("Type the word that is spoken.")
    labels = data.labels if word in data.labels else (*data.labels, word)
    if len(labels) > MOST_CLASSES:
        raise InputError(f"Your vocabulary may hold at most {MOST_CLASSES} words.")
    first = int(data.x[-1, 0]) + 1 if len(data) else 0
    rows = np.vstack([np.insert(take.reshape(-1, _STRETCH), 0, at, axis=1) for at, take in enumerate(takes, first)])
    d = np.append(data.d, np.full(len(rows), labels.index(word)))
    grown = Dataset.of(np.vstack([data.x, rows]) if len(data) else rows, d, labels=labels, target=_MARKER)
    check(grown)
    return grown


def check(data: Dataset) -> None:
    if data.target != _MARKER or data.task != "classes" or data.x.shape[1] != 1 + _STRETCH:
        raise InputError("This lab takes recordings, not a table.")
    lengths = np.diff(np.flatnonzero(np.diff(data.x[:, 0], prepend=np.inf, append=np.inf)))
    if len(lengths) > MOST_TAKES or lengths.max() * _STRETCH > LONGEST_SECONDS * SAMPLE_RATE:
        raise InputError(f"There is room for {MOST_TAKES} takes of at most {LONGEST_SECONDS} seconds each.")


def corpus_of(data: Dataset) -> Corpus:
    """Of each word's takes, the third and then every fourth are for testing."""
    starts = np.flatnonzero(np.diff(data.x[:, 0], prepend=np.inf))
    sounds = [rows.ravel() for rows in np.split(data.x[:, 1:], starts[1:])]
    words = data.d[starts].astype(np.int64)
    earlier = np.tril(words[:, None] == words, -1).sum(axis=1)
    return Corpus(data.labels, sounds, words, np.zeros_like(words), earlier % TEST_EVERY == 2, "Your recordings.")
