"""Numbers as people read them, in words and in formulas."""

import math

import numpy as np
from numpy.typing import ArrayLike

from chalknet.picture.marks import Role


def figure(value: float, digits: int = 3) -> str:
    """For readouts and sentences: `digits` significant digits, and a true minus sign."""
    if not math.isfinite(value):
        raise ValueError("Only finite numbers are shown.")
    size = abs(value)
    text = f"{value:,.0f}" if 10**digits - 0.5 <= size < 1e7 else f"{value + 0.0:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    if exponent:
        text = f"{mantissa}×10{str(int(exponent)).translate(str.maketrans('-0123456789', '⁻⁰¹²³⁴⁵⁶⁷⁸⁹'))}"
    return text.replace("-", "−")


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%".replace(".0%", "%")


def tex(value: float, decimals: int = 2) -> str:
    """For formulas: fixed decimals, so that a line holds still, unless the number is tiny or huge."""
    if value == 0 or 10.0**-decimals <= abs(value) < 1e5:
        return f"{value + 0.0:.{decimals}f}"
    mantissa, exponent = f"{value:.1e}".split("e")
    return rf"{mantissa}{{\times}}10^{{{int(exponent)}}}"


def tex_vector(values: ArrayLike, decimals: int = 2, most: int = 3) -> str:
    entries = np.ravel(values)
    shown = entries if len(entries) <= most else entries[: most - 1]
    parts = [f"{{{tex(entry, decimals)}}}" for entry in shown] + [r"\dots"] * (len(entries) > most)
    return "(" + r",\,".join(parts) + ")"


def tint(role: Role, formula: str) -> str:
    """Colors part of a formula like the marks of that role."""
    return rf"\htmlClass{{role-{role}}}{{{formula}}}"
