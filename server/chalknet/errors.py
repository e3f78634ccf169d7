"""The one error that is the user's to fix."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The message is one sentence that names the cause, fit to show as it is."""


class SettingError(InputError):
    """Says what a setting may be, from its JSON schema."""

    def __init__(self, name: str, schema: Mapping[str, Any]) -> None:
        super().__init__(f"{schema['title']} ({name}) must be {_allowed(schema)}.")


def _allowed(schema: Mapping[str, Any]) -> str:
    if "enum" in schema:
        return f"one of {', '.join(map(str, schema['enum']))}"
    if "items" in schema:
        length = f" of {schema.get('minItems') or 'up'} to {schema['maxItems']} items" if "maxItems" in schema else ""
        return f"a list{length}, each {_allowed(schema['items'])}"
    kinds = {"boolean": "true or false", "integer": "a whole number", "number": "a number"}
    bounds = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to", "exclusiveMaximum": "to below"}
    limits = [f"{word} {schema[bound]:,.12g}" for bound, word in bounds.items() if bound in schema]
    return " ".join([kinds.get(schema.get("type", ""), "like its default"), *limits])


def explain(error: ValidationError | InputError) -> str:
    """The first thing wrong, on one line."""
    if isinstance(error, InputError):
        return str(error)
    first = error.errors(include_url=False, include_input=False)[0]
    if isinstance(raised := first.get("ctx", {}).get("error"), SettingError):
        return str(raised)
    place = ".".join(str(part) for part in first["loc"])[:80]
    cause = first["msg"].removeprefix("Value error, ")[:300]
    if place and cause.startswith("Input should "):
        return f"{place} must {cause.removeprefix('Input should ')}."
    return f"{place}: {cause}" if place else cause
