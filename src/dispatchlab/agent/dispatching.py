"""The dispatcher, which turns a tool's name and a JSON string into a function call."""

import functools
import inspect
import json
import warnings
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dispatchlab.agent.registry import Tool, Tools, called_as
from dispatchlab.agent.signatures import (
    default_of,
    field_of,
    fixed_keywords,
    is_required,
    named_parameters,
    written_signature,
)
from dispatchlab.agent.strict import without_stand_in_nulls
from dispatchlab.transcript import JsonObject, parse_strictly


class BadCall(ValueError):
    """The call itself is wrong, so no tool ran. The message is safe to show to the model."""


def dispatch(name: str, arguments: str, registry: Tools) -> object:
    """Call the named tool once, with the members of a JSON object as keyword arguments.

    Raises `BadCall` before anything runs. Whatever the tool raises passes through unchanged.
    """
    tool, keywords = bind_call(name, arguments, registry)
    with called_as(name):
        return tool(**with_field_defaults(tool, keywords))


def bind_call(name: str, arguments: str, registry: Tools) -> tuple[Tool, JsonObject]:
    """Find the tool and parse its arguments, without running it. Raise `BadCall` on a misfit."""
    if name not in registry:
        raise BadCall(f"There is no tool named {name}. The tools are: {', '.join(registry)}.")
    tool = registry[name]
    try:
        keywords = parse_strictly(arguments or "{}")
    except (ValueError, RecursionError) as error:
        raise BadCall(f"The arguments for {name} are not valid JSON: {error}.") from error
    if not isinstance(keywords, dict):
        raise BadCall(f"The arguments for {name} must be a JSON object.")
    if fixed := sorted(keywords.keys() & fixed_keywords(tool).keys()):
        raise BadCall(f"The arguments do not fit {name}: {fixed[0]!r} cannot be set.")
    complete = with_field_defaults(tool, keywords)
    try:
        written_signature(tool).bind(**complete)
    except TypeError as error:
        raise BadCall(f"The arguments do not fit {name}: {error}.") from error
    # Python takes `Field(description=...)` for a default, so it does not miss such an argument.
    for parameter in named_parameters(tool):
        if is_required(parameter) and parameter.name not in keywords:
            raise BadCall(f"The arguments do not fit {name}: {parameter.name!r} is missing.")
    return tool, keywords


def validate_arguments(tool: Tool, keywords: JsonObject) -> JsonObject:
    """Hold each value to its parameter's annotation, and raise `BadCall` if any does not fit.

    Nothing is guessed: `"5"` is not an int. Types that JSON lacks, such as dates, are built.
    """
    validated = dict(keywords)
    problems = []
    for parameter in named_parameters(tool):
        if parameter.name not in keywords or parameter.annotation is parameter.empty:
            continue
        try:
            validated[parameter.name] = validate_value(parameter, keywords[parameter.name])
        except ValidationError as error:
            # Under a strict schema, null is the model's only way to leave an argument out.
            if keywords[parameter.name] is None and not is_required(parameter):
                del validated[parameter.name]
            else:
                problem = error.errors()[0]
                place = ".".join(map(str, (parameter.name, *problem["loc"])))
                problems.append(f"{place}: {problem['msg']}")
    if problems:
        raise BadCall(f"Some arguments have the wrong type. {'; '.join(problems)}.")
    return with_field_defaults(tool, validated)


def validate_value(parameter: inspect.Parameter, value: object) -> Any:
    """Turn a JSON value into a parameter's type, or raise pydantic's `ValidationError`."""
    adapter = _adapter(HashableAnnotation(parameter.annotation))
    try:
        return adapter.validate_json(json.dumps(value), strict=True)
    except ValidationError:
        if not isinstance(value, dict | list):
            raise
    schema = adapter.json_schema()
    value = without_stand_in_nulls(value, schema, schema)
    return adapter.validate_json(json.dumps(value), strict=True)


def with_field_defaults(tool: Tool, keywords: JsonObject) -> JsonObject:
    """Add each default that a pydantic `Field` holds. Python would pass the Field itself."""
    left_out = [p for p in named_parameters(tool) if p.name not in keywords and field_of(p)]
    return keywords | {p.name: default_of(p) for p in left_out if not is_required(p)}


@dataclass(frozen=True)
class HashableAnnotation:
    """An annotation as a cache key, even when it carries a dict or a list."""

    value: Any

    def __hash__(self) -> int:
        return hash(repr(self.value))


@functools.lru_cache(maxsize=512)
def _adapter(annotation: HashableAnnotation) -> TypeAdapter[Any]:
    # A Field's default and alias are about the parameter, and pydantic warns of them on a type.
    with warnings.catch_warnings(action="ignore"):
        return TypeAdapter(annotation.value)
