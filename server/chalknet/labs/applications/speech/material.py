"""A corpus as the reader meets it: paths of standardized frames, split into training and test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalknet.arrays import Floats, Ints
from chalknet.data.cepstra import COEFFICIENTS, FEATURES, cepstra, log_spectra
from chalknet.data.dataset import Dataset
from chalknet.data.recordings import corpus_of
from chalknet.data.words import Corpus, no_words
from chalknet.learners.word_reader import Utterances

_SLOPE_WEIGHT = 0.7


@dataclass(frozen=True, eq=False)
class Material:
    corpus: Corpus
    training: Utterances
    tested: Ints
    """Places in the corpus."""
    mean: Floats
    scale: Floats

    def standardized(self, frames: Floats) -> Floats:
        return (frames - self.mean) * self.scale

    def sound(self, utterance: int, noise: float) -> Floats:
        """With white noise whose size is that share of the word's."""
        sound = np.asarray(self.corpus.sounds[utterance], dtype=np.float64)
        return sound + np.random.default_rng(utterance).normal(0, noise * sound.std(), len(sound)) if noise else sound


def _frames_of(sounds: Sequence[NDArray[Any]]) -> list[Floats]:
    return [cepstra(log_spectra(sound)) for sound in sounds]


@lru_cache(maxsize=4)
def _clean_frames(corpus: Corpus) -> list[Floats]:
    return _frames_of(corpus.sounds)


@lru_cache(maxsize=4)
def material_of(corpus: Corpus, *, stranger: bool) -> Material:
    """With `stranger`, the test is all that the first voice says, if there are others to learn from."""
    is_test = corpus.speakers == 0 if stranger and corpus.speakers.any() else corpus.is_test
    paths = list(compress(_clean_frames(corpus), ~is_test))
    frames = np.vstack(paths) if paths else np.zeros((1, FEATURES))
    weights = np.where(np.arange(FEATURES) < COEFFICIENTS, 1, _SLOPE_WEIGHT)
    mean, scale = frames.mean(axis=0), weights / np.linalg.norm(weights) / np.maximum(frames.std(axis=0), 1e-3)
    standard = [(path - mean) * scale for path in paths]
    training = Utterances(standard, corpus.words[~is_test], len(corpus.vocabulary), FEATURES, COEFFICIENTS)
    return Material(corpus, training, np.flatnonzero(is_test), mean, scale)


@lru_cache(maxsize=4)
def tested_paths(material: Material, noise: float) -> list[Floats]:
    tested, clean = material.tested.tolist(), _clean_frames(material.corpus)
    paths = _frames_of([material.sound(each, noise) for each in tested]) if noise else [clean[each] for each in tested]
    return [material.standardized(frames) for frames in paths]


def own_material(data: Dataset) -> Material:
    corpus = _own_corpus(_Same(data)) if len(data) else no_words(())
    return material_of(corpus, stranger=False)


@dataclass(frozen=True)
class _Same:
    """A data set never changes, so a cache may know it by its identity."""

    data: Dataset

    def __hash__(self) -> int:
        return id(self.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.data is self.data


@lru_cache(maxsize=4)
def _own_corpus(same: _Same) -> Corpus:
    return corpus_of(same.data)
