"""The dispatcher, which turns a tool's name and a JSON string into a function call."""

import functools
import inspect
import json
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dispatchlab.agent.registry import Tool, Tools
from dispatchlab.agent.schemas import named_parameters
from dispatchlab.transcript import JsonObject, parse_strictly


class BadCall(ValueError):
    """The call itself is wrong, so no tool ran. The message is safe to show to the model."""


def dispatch(name: str, arguments: str, registry: Tools) -> object:
    """Call the named tool once, with the members of a JSON object as keyword arguments.

    Raises `BadCall` before anything runs. Whatever the tool raises passes through unchanged.
    """
    tool, keywords = bind_call(name, arguments, registry)
    return tool(**keywords)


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
    try:
        inspect.signature(tool).bind(**keywords)
    except TypeError as error:
        raise BadCall(f"The arguments do not fit {name}: {error}.") from error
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
        as_json = json.dumps(keywords[parameter.name])
        try:
            validated[parameter.name] = _adapter(parameter.annotation).validate_json(
                as_json, strict=True
            )
        except ValidationError as error:
            # Under a strict schema, null is the model's only way to leave an argument out.
            if as_json == "null" and parameter.default is not parameter.empty:
                del validated[parameter.name]
            else:
                problems.append(f"{parameter.name}: {error.errors()[0]['msg']}")
    if problems:
        raise BadCall(f"Some arguments have the wrong type. {'; '.join(problems)}.")
    return validated


@functools.lru_cache(maxsize=512)
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)
