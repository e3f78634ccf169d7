"""For a lab with several learners, whose parameters should show only while their learner is at work."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from chalknet.learners.params import Params

P = TypeVar("P", bound=Params)


def shown_when(inherited: type[Params], when: Mapping[str, tuple[Any, ...]]) -> Callable[[type[P]], type[P]]:
    """Decorates a lab's settings, adding `when` to the conditions of each parameter that comes from `inherited`."""

    def decorate(settings: type[P]) -> type[P]:
        for name in inherited.model_fields:
            declared = settings.model_fields[name] = copy.copy(settings.model_fields[name])
            extra: Any = declared.json_schema_extra
            conditions: Any = {**when, **extra.get("when", {})}
            declared.json_schema_extra = {**extra, "when": conditions}
        return settings

    return decorate
