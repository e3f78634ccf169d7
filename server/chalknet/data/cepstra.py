"""A word as a path: a point every 10 ms, made of 13 mel cepstral coefficients and the slopes of the first 8.

The cepstrum (Davis and Mermelstein, 1980) is the cosine transform of the logarithms of the power in bands that are
spaced as the ear spaces them. Its first terms give the shape of the mouth, and leave out the pitch.

>>> cepstra(log_spectra(np.sin(np.arange(4_000)))).shape
(51, 21)
"""

from functools import cache

import numpy as np
import scipy
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data.media import SAMPLE_RATE

BANDS, COEFFICIENTS, SLOPES = 24, 13, 8
FEATURES = COEFFICIENTS + SLOPES
HOP, WINDOW, _TRANSFORM = 80, 200, 256
FLOOR = 1e-5
_AUDIBLE = 1e-3
"""Shares of the loudest frame's power: the least that a band is given, and where the word starts and ends."""


def _mel(hertz: ArrayLike) -> Floats:
    return np.log1p(np.asarray(hertz, dtype=np.float64) / 700)


@cache
def _triangles() -> Floats:
    edges = np.linspace(_mel(80), _mel(3_900), BANDS + 2)
    pitches = _mel(np.fft.rfftfreq(_TRANSFORM, 1 / SAMPLE_RATE))
    return np.maximum(0, 1 - np.abs(pitches[:, None] - edges[1:-1]) / (edges[1] - edges[0]))


def log_spectra(sound: ArrayLike) -> Floats:
    """A row a frame, without the silence at either end. Loudness makes no difference."""
    samples = np.asarray(sound, dtype=np.float64)
    sharpened = np.zeros(len(samples) + WINDOW)
    sharpened[WINDOW // 2 : -WINDOW // 2] = samples
    sharpened[1:] -= 0.95 * sharpened[:-1]
    frames = np.lib.stride_tricks.sliding_window_view(sharpened, WINDOW)[::HOP] * np.hamming(WINDOW)
    bands = np.square(np.abs(np.fft.rfft(frames, _TRANSFORM))) @ _triangles()
    power = bands.sum(axis=1)
    audible = np.flatnonzero(power >= _AUDIBLE * power.max())
    return np.log(bands[audible[0] : audible[-1] + 1] / (power.max() or 1) + FLOOR)


def cepstra(spectra: Floats) -> Floats:
    shapes = scipy.fft.dct(spectra, norm="ortho")[:, :COEFFICIENTS]
    around = shapes[np.clip(np.arange(-3, len(shapes) + 3), 0, len(shapes) - 1), :SLOPES]
    return np.hstack([shapes, around[6:] + around[5:-1] - around[1:-5] - around[:-6]])
