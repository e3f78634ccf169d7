"""Worked lines for the card, which still add up and still fit when a step has become tiny."""

import math

import numpy as np
from numpy.typing import ArrayLike

from chalknet.picture.notation import tex, tex_vector, tint


def significant(value: float, digits: int) -> str:
    """
    >>> significant(-0.00637, 2), significant(1.333, 3)
    ('-0.0064', '1.33')
    """
    return tex(value, min(max(digits - 1 - _power(value), 0), 4)) if abs(value) >= 1e-3 else tex(value, 0)


def difference(d: float, y: float, decimals: int = 2) -> str:
    """d − y worked out, or the result alone where the operands would hide it or overflow the line."""
    if abs(d - y) < 2 * 10.0**-decimals or max(abs(d), abs(y)) >= 100:
        return tint("update", significant(d - y, 2))
    d, y = round(float(d), decimals), round(float(y), decimals)
    first, taken = tex(d, 0 if d.is_integer() else decimals), tex(y, decimals)
    return f"{first} - {f'({taken})' if y < 0 else taken} = {tint('update', tex(round(d - y, decimals), decimals))}"


def small_vector(values: ArrayLike) -> str:
    """Tiny entries share one power of ten."""
    entries = np.ravel(values)
    power = _power(float(np.abs(entries).max(initial=0)))
    if power >= -2:
        return tex_vector(entries.round(2))
    return tex_vector((entries / 10.0 ** max(power, -300)).round(1), 1) + rf"{{\times}}10^{{{max(power, -300)}}}"


def _power(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0
