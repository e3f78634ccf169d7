"""How marks move within one step of slow motion."""


def eased(phase: float, start: float = 0.0, end: float = 1.0) -> float:
    """The share of a move that is made by `phase`. It sets off gently at `start`, and comes to rest at `end`."""
    ramp = min(max((phase - start) / (end - start), 0.0), 1.0)
    return ramp * ramp * (3 - 2 * ramp)
