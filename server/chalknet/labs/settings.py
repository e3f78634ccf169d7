"""The settings that every lab with data has, and the controls that any settings turn into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, get_args, get_origin

from chalknet.data.dataset import MOST_FEATURES, Task
from chalknet.data.plane import PRINCIPAL
from chalknet.learners.params import Effect, Params, number, option


class DataSettings(Params):
    scale: Literal["auto", "none"] = option(
        "auto", "Scale", "Auto standardizes the columns where their sizes would spoil learning.",
        effect="restart", rare=True,
    )  # fmt: skip
    holdout: float = number(
        0.0, 0.0, 0.9, "Hold out", "The share of the points that is kept back for testing.",
        effect="restart", rare=True,
    )  # fmt: skip
    across: int = number(
        PRINCIPAL, PRINCIPAL, MOST_FEATURES - 1, "Across",
        "The feature along the stage, counted from 0; -1 shows the principal plane.", hidden=True,
    )  # fmt: skip
    up: int = number(PRINCIPAL, PRINCIPAL, MOST_FEATURES - 1, "Up", "The feature up the stage.", hidden=True)


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    help: str
    kind: Literal["number", "integer", "flag", "choice", "choices", "layers", "numbers"]
    default: Any
    effect: Effect = "live"
    low: float | None = None
    high: float | None = None
    slider: tuple[float, float] | None = None
    log: bool = False
    most: int | None = None
    choices: tuple[tuple[Any, str], ...] = ()
    """Each value with its label."""
    zero: str = ""
    rare: bool = False
    hidden: bool = False
    when: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    task: Task | None = None


@cache
def controls_of(settings: type[Params]) -> dict[str, Control]:
    """The learner's parameters come first, then the lab's own, then those of the data."""
    order = [
        name
        for base in [*(base for base in reversed(settings.__mro__) if base is not DataSettings), DataSettings]
        for name in vars(base).get("__annotations__", {})
        if name in settings.model_fields
    ]
    return {name: _control(settings, name) for name in order}


def _control(settings: type[Params], name: str) -> Control:
    declared = settings.model_fields[name]
    extra: dict[str, Any] = dict(declared.json_schema_extra) if isinstance(declared.json_schema_extra, dict) else {}
    names = extra.pop("names", {})
    listed = get_origin(declared.annotation) is tuple
    item = get_args(declared.annotation)[0] if listed else declared.annotation
    choices = get_args(item) if get_origin(item) is Literal else ()
    kind: Any
    if choices:
        kind = "choices" if listed else "choice"
    elif listed:
        kind = "layers" if "most" in extra else "numbers"
    else:
        kind = "flag" if item is bool else "integer" if item is int else "number"
    return Control(
        name,
        declared.title or name,
        declared.description or "",
        kind,
        declared.default,
        choices=tuple((choice, names.get(choice, str(choice).replace("_", " "))) for choice in choices),
        **extra,
    )
