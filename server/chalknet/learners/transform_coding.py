"""Transform coding: describe each block by its overlaps with a few masks, and round those.

    yⱼ = qⱼᵀ(x − mean),    kⱼ = round(yⱼ / Δ),    z = mean + Σ Δ kⱼ qⱼ

Only the whole numbers k are sent. An ideal code spends on each kⱼ its entropy.

>>> coded = code(np.array([[3.0, 4.0], [-3.0, -4.0]]), np.zeros(2), np.array([[0.6, 0.8]]), quantum=5)
>>> coded.overlaps.tolist(), coded.blocks.tolist(), coded.bits.tolist()
([[5.0], [-5.0]], [[3.0, 4.0], [-3.0, -4.0]], [1.0])
"""

import math
from dataclasses import dataclass

import numpy as np

from chalknet.arrays import Floats, Ints

UNROUNDED_BITS = 32.0
PERFECT_DECIBELS = 99.0


@dataclass(frozen=True)
class Coded:
    overlaps: Floats
    """Δk, a row a block."""
    blocks: Floats
    """z."""
    bits: Floats
    """What each mask costs a block."""


def code(x: Floats, mean: Floats, masks: Floats, quantum: float) -> Coded:
    """With a `quantum` of 0 nothing is rounded, and each overlap costs a single-precision number."""
    y = x @ masks.T - masks @ mean
    bits = np.full(len(masks), UNROUNDED_BITS)
    if quantum:
        k = np.round(y / quantum).astype(np.int64)
        y, bits = quantum * k.astype(np.float64), np.array([entropy(column) for column in k.T])
    return Coded(y, mean + y @ masks, bits)


def entropy(symbols: Ints) -> float:
    """In bits a symbol."""
    counts = np.bincount(symbols - symbols.min())
    shares = counts[counts > 0] / len(symbols)
    return float(shares @ np.log2(1 / shares))


def psnr(original: Floats, copy: Floats, peak: float) -> float:
    """The peak signal-to-noise ratio in decibels, after clipping the copy to [0, peak]."""
    errors = np.clip(copy, 0, peak) - original
    least = peak**2 * 10 ** (-PERFECT_DECIBELS / 10)
    return 10 * math.log10(peak**2 / max(float(np.vdot(errors, errors)) / errors.size, least))
