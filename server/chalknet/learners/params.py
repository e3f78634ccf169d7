"""Parameters, declared once. Controls, `--set`, validation and the reference all read these."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Unpack, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from chalknet.errors import SettingError

Effect = Literal["live", "restart", "view"]


class Options(TypedDict, total=False):
    effect: Effect
    """live (the default) changes the run from this step on, restart begins it again, view only redraws."""
    rare: bool
    """Folded away until asked for."""
    when: Mapping[str, tuple[Any, ...]]
    """Shown only while each named parameter has one of the given values."""
    task: Literal["classes", "values"]
    """Shown only while the data's target is of this kind."""
    names: Mapping[str, str]
    """Labels for choices whose values would read badly."""
    zero: str
    """What 0 is called, where it means something other than none, such as auto."""
    hidden: bool
    """Has no control, because a handle on the picture sets it."""


class Params(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _read(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        """Lets a command line write a list as `8,8`, and refuses a bad value by saying what a good one is."""
        name = str(info.field_name)
        if isinstance(value, str) and get_origin(cls.model_fields[name].annotation) is tuple:
            value = tuple(part.strip() for part in value.split(",") if part.strip())
        try:
            return validate(value)
        except ValidationError as error:
            raise SettingError(name, cls.model_json_schema()["properties"][name]) from error


def number(
    default: float,
    low: float,
    high: float,
    label: str,
    help: str,
    *,
    log: bool = False,
    slider: tuple[float, float] | None = None,
    **options: Unpack[Options],
) -> Any:
    """An int or a float in [low, high]. The slider covers that range, or the narrower `slider`.

    A logarithmic slider whose `low` is 0 needs `slider`, and its left end then means 0.
    """
    extra: Any = {"log": log, "slider": slider or (low, high), "low": low, "high": high, **options}
    return Field(default, ge=low, le=high, title=label, description=help, json_schema_extra=extra)


def option(default: Any, label: str, help: str, **options: Unpack[Options]) -> Any:
    """A bool, a Literal (one choice), a tuple of Literals (several choices) or a tuple of floats."""
    extra: Any = dict(options)
    return Field(default, title=label, description=help, json_schema_extra=extra)


def layer_sizes(default: tuple[int, ...], most: int, widest: int, label: str, help: str) -> Any:
    """Up to `most` layer widths. Annotate the items with their range, 1 to `widest`."""
    extra: Any = {"effect": "restart", "low": 1, "high": widest, "most": most}
    return Field(default, max_length=most, title=label, description=help, json_schema_extra=extra)
