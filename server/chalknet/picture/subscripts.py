"""Names such as w₁, for labels that are plain text."""

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def numbered(letter: str, index: int) -> str:
    """`index` counts from 0, and the subscript from 1."""
    return letter + str(index + 1).translate(_LOWERED)
