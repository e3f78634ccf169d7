"""Prints the JSON Schema of all that the page and the server exchange, from which protocol.ts is made."""

import json
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from chalknet.engine.commands import Command
from chalknet.engine.screen import Screen
from chalknet.web import api
from chalknet.web.class_frames import ClassView
from chalknet.web.class_protocol import FromStudent, ToStudent
from chalknet.web.protocol import FromPage, ToPage


class _ForTypeScript(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        """The server always sends every field. A page may leave out defaults, except a message's tag."""
        tag = field["schema"].get("schema", {}).get("type") == "literal"
        return self.mode == "serialization" or tag or super().field_is_required(field, total)

    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        described = super().tuple_schema(schema)
        if "prefixItems" in described:
            described["items"] = described.pop("prefixItems")
        return described

    def list_schema(self, schema: Any) -> dict[str, Any]:
        return {key: value for key, value in super().list_schema(schema).items() if not key.endswith("Items")}


def schema() -> dict[str, Any]:
    taken: dict[str, Any] = {"FromPage": FromPage, "Command": Command, "FromStudent": FromStudent}
    sent: dict[str, Any] = {"Screen": Screen, "ToPage": ToPage, "ToStudent": ToStudent, "ClassView": ClassView}
    sent |= {kind.__name__: kind for module in api.modules() for kind in module.PAGE_TYPES}
    inputs: list[Any] = [(name, "serialization", TypeAdapter(kind)) for name, kind in sent.items()]
    inputs += [(name, "validation", TypeAdapter(kind)) for name, kind in taken.items()]
    roots, shared = TypeAdapter.json_schemas(inputs, schema_generator=_ForTypeScript)
    properties = {name: root if "$ref" in root else {**root, "title": name} for (name, _), root in roots.items()}
    return {"title": "Protocol", "type": "object", "properties": properties, **shared}


if __name__ == "__main__":
    print(json.dumps(schema()))
