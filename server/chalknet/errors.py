"""The one error that is the user's to fix."""

from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The message is one sentence that names the cause, fit to show as it is."""


def explain(error: ValidationError | InputError) -> str:
    """The first thing wrong, on one line."""
    if isinstance(error, InputError):
        return str(error)
    first = error.errors(include_url=False, include_input=False)[0]
    place = ".".join(str(part) for part in first["loc"])[:80]
    cause = first["msg"].removeprefix("Value error, ")[:300]
    return f"{place}: {cause}" if place else cause
