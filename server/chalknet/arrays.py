"""Array types that pydantic models can hold, and that survive JSON bit for bit."""

import base64
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

_STORED = core_schema.typed_dict_schema(
    {
        "shape": core_schema.typed_dict_field(
            core_schema.list_schema(core_schema.int_schema(ge=0, le=2**31), max_length=8)
        ),
        "base64": core_schema.typed_dict_field(core_schema.str_schema()),
    }
)


def _stored_as(dtype: str) -> GetPydanticSchema:
    def write(array: NDArray[Any]) -> dict[str, Any]:
        raw = array.astype(dtype, copy=False).tobytes()
        return {"shape": array.shape, "base64": base64.b64encode(raw).decode()}

    def read(value: Any, validate: core_schema.ValidatorFunctionWrapHandler) -> NDArray[Any]:
        if isinstance(value, np.ndarray):
            return np.asarray(value, dtype=dtype, order="C")
        stored = validate(value)
        raw = base64.b64decode(stored["base64"], validate=True)
        array = np.frombuffer(raw, dtype=dtype).reshape(stored["shape"]).copy()
        if not np.isfinite(array).all():
            raise ValueError("holds a number that is not finite")
        return array

    serialization = core_schema.plain_serializer_function_ser_schema(write, when_used="json")
    schema = core_schema.no_info_wrap_validator_function(read, _STORED, serialization=serialization)
    return GetPydanticSchema(lambda _source, _handler: schema)


Floats = Annotated[NDArray[np.float64], _stored_as("<f8")]
Singles = Annotated[NDArray[np.float32], _stored_as("<f4")]
Ints = Annotated[NDArray[np.int64], _stored_as("<i8")]
Flags = Annotated[NDArray[np.bool_], _stored_as("?")]
