"""The descriptions of tools that the model reads, made from signatures and docstrings."""

import copy
import functools
import inspect
from typing import Any

import docstring_parser
from pydantic import Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from dispatchlab.agent.registry import Tool, Tools
from dispatchlab.transcript import JsonObject

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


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
    description = inspect.getdoc(tool) or ""
    parameters = getattr(tool, "input_schema", None)
    if parameters is None:
        parameters = _parameters_schema(_Signature(named_parameters(tool)), description)
        description = (_parse_docstring(description).description or "").strip()
    name = getattr(tool, "__name__", type(tool).__name__)
    return {"name": name, "description": description, "parameters": copy.deepcopy(parameters)}


def strict_schema(schema: JsonObject) -> JsonObject:
    """Make a copy of a schema that OpenAI's strict mode accepts.

    Objects are closed and every property is required. One that was optional may be null instead.
    """
    strict = {key: value for key, value in schema.items() if key != "default"}
    for key in ("properties", "$defs"):
        if key in schema:
            strict[key] = {name: strict_schema(inner) for name, inner in schema[key].items()}
    if isinstance(schema.get("items"), dict):
        strict["items"] = strict_schema(schema["items"])
    if "anyOf" in schema:
        strict["anyOf"] = [strict_schema(option) for option in schema["anyOf"]]
    if "object" in schema.get("type", ()):
        if schema.get("additionalProperties", False) is not False:
            raise ValueError("Strict mode cannot describe an object with free-form keys.")
        properties = strict.setdefault("properties", {})
        for name in properties.keys() - set(schema.get("required", ())):
            properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
        strict |= {"required": list(properties), "additionalProperties": False}
    return strict


def named_parameters(tool: Tool) -> list[inspect.Parameter]:
    """List the parameters other than `*args` and `**kwargs`, with annotations evaluated."""
    parameters = inspect.signature(tool, eval_str=True).parameters.values()
    return [parameter for parameter in parameters if parameter.kind not in _VARIADIC]


class _Signature(list[inspect.Parameter]):
    """Parameters as a cache key, even when a default is a list or a dict."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(parameter.name for parameter in self))


class _WithoutTitles(GenerateJsonSchema):
    """A schema generator that leaves out the title that pydantic gives each property."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


_parse_docstring = functools.lru_cache(maxsize=512)(docstring_parser.parse)


@functools.lru_cache(maxsize=512)
def _parameters_schema(parameters: _Signature, docstring: str) -> JsonObject:
    notes = {param.arg_name: param.description for param in _parse_docstring(docstring).params}
    fields: dict[str, Any] = {}
    for position, parameter in enumerate(parameters):
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        default = ... if parameter.default is parameter.empty else parameter.default
        text = notes.get(parameter.name)
        note: JsonObject = {"description": text} if text else {}
        # The alias lets a parameter have a name that pydantic keeps for itself, such as `json`.
        fields[f"field_{position}"] = (annotation, Field(default, alias=parameter.name, **note))
    schema = create_model("Arguments", **fields).model_json_schema(schema_generator=_WithoutTitles)
    del schema["title"]
    return {"type": "object", "required": [], **schema, "additionalProperties": False}
