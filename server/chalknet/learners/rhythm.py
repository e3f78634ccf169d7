"""How often a signal beats, from the autocorrelation of its power.

>>> round(beats_a_minute((np.arange(2_500) % 125 == 0) * 1.0, rate=250))
120
"""

import numpy as np
import scipy

from chalknet.arrays import Floats

SLOWEST, FASTEST = 40, 240
_WEAKEST = 0.35
_FEWEST_BEATS = 6


def beats_a_minute(signal: Floats, rate: float) -> float:
    """For `rate` samples a second. 0 if there is no steady beat between 40 and 240 a minute."""
    shortest, longest = int(60 * rate / FASTEST), min(int(60 * rate / SLOWEST), len(signal) // _FEWEST_BEATS)
    if not 3 <= shortest < longest - 2:
        return 0.0
    # Smoothing lets beats that come a little early or late still overlap.
    power = scipy.ndimage.uniform_filter1d(np.square(signal - signal.mean()), max(shortest // 4, 1))
    if power.std() <= 0.8 * power.mean():
        return 0.0
    size = scipy.fft.next_fast_len(len(power) + longest, real=True)
    likeness = np.fft.irfft(np.square(np.abs(np.fft.rfft(power - power.mean(), size))), size)[:longest]
    peaks = scipy.signal.find_peaks(likeness / likeness[0], height=_WEAKEST, prominence=_WEAKEST)[0]
    if not len(peaks) or not shortest <= (period := peaks[likeness[peaks] > 0.7 * likeness[peaks].max()][0]):
        return 0.0
    return 60 * rate / float(period)
