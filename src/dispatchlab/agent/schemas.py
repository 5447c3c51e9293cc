"""The descriptions of tools that the model reads, made from signatures and docstrings."""

import copy
import functools
import inspect
from typing import Any

import docstring_parser
from pydantic import Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from dispatchlab.agent.registry import Tool, Tools
from dispatchlab.agent.signatures import docstring_of, field_of, named_parameters
from dispatchlab.agent.strict import items_of_tuple
from dispatchlab.transcript import JsonObject


def tool_definitions(registry: Tools) -> list[JsonObject]:
    """Describe a registry as the `tools` of a Chat Completions request."""
    return [
        {"type": "function", "function": {**tool_schema(tool), "name": name}}
        for name, tool in registry.items()
    ]


def tool_schema(tool: Tool) -> JsonObject:
    """Describe a tool by its `name`, `description` and `parameters`, the last as JSON Schema.

    A tool that was defined elsewhere, as on an MCP server, brings its own `input_schema`.
    """
    description = docstring_of(tool)
    parameters = getattr(tool, "input_schema", None)
    if parameters is None:
        parameters = _parameters_schema(_Signature(named_parameters(tool)), description)
        description = (_parse_docstring(description).description or "").strip()
    name = getattr(tool, "__name__", type(tool).__name__)
    return {"name": name, "description": description, "parameters": copy.deepcopy(parameters)}


class _Signature(list[inspect.Parameter]):
    """Parameters as a cache key, even when a default is a list or a dict."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(parameter.name for parameter in self))


class _ForModels(GenerateJsonSchema):
    """A schema generator that gives properties no titles, and gives every array its `items`."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: Any) -> JsonObject:
        array = super().tuple_schema(schema)
        if not isinstance(array.get("items"), dict):
            array["items"] = items_of_tuple(array)
        return array


_parse_docstring = functools.lru_cache(maxsize=512)(docstring_parser.parse)


@functools.lru_cache(maxsize=512)
def _parameters_schema(parameters: _Signature, docstring: str) -> JsonObject:
    notes = {param.arg_name: param.description for param in _parse_docstring(docstring).params}
    fields: dict[str, Any] = {}
    for position, parameter in enumerate(parameters):
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        # The alias lets a parameter have a name that pydantic keeps for itself, such as `json`.
        details: JsonObject = {"alias": parameter.name}
        if parameter.default is not parameter.empty and not field_of(parameter):
            details["default"] = parameter.default
        # `Annotated[str, "The city."]` is a common way to describe a parameter.
        remarks = [
            note for note in getattr(annotation, "__metadata__", ()) if isinstance(note, str)
        ]
        if description := notes.get(parameter.name) or " ".join(remarks):
            details["description"] = description
        fields[f"field_{position}"] = (annotation, Field(**details))
    schema = create_model("Arguments", **fields).model_json_schema(schema_generator=_ForModels)
    del schema["title"]
    return {"type": "object", "required": [], **schema, "additionalProperties": False}
