"""The fit between a case and a world: which tools it may name, and when a call is the one meant."""

import contextlib
import functools
import inspect
import warnings
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from dispatchlab.agent.dispatching import HashableAnnotation, validate_value
from dispatchlab.agent.registry import Tool
from dispatchlab.agent.signatures import (
    default_of,
    is_required,
    named_parameters,
    written_signature,
)
from dispatchlab.errors import InputError
from dispatchlab.evals.calls import CallRecord
from dispatchlab.evals.cases import NUMBERS_AS_TEXT, Case, ExpectedCall, Turn
from dispatchlab.evals.values import as_json, as_text, contains, logged_value, texts_in, texts_under
from dispatchlab.evals.worlds import World
from dispatchlab.transcript import JsonObject


def fitted(case: Case, world: World) -> Case:
    """Copy a case with its arguments in the tools' own types, or raise `InputError`.

    A case is refused if no bot could pass it in this world, or if part of it would test nothing.
    """
    if case.state is not None and world.state is None:
        raise InputError(f"case {case.name!r}: state: the world has no state to compare it with")
    turns = []
    for position, turn in enumerate(case.turns):
        try:
            turns.append(_fitted_turn(turn, world))
        except InputError as error:
            raise InputError(f"case {case.name!r}: turns[{position}].{error}") from None
    return case.model_copy(update={"turns": turns})


def is_meant(expected: ExpectedCall, call: CallRecord, world: World) -> bool:
    """Say whether a call is of the expected tool, and has each of the expected arguments."""
    if call.tool != expected.tool:
        return False
    if contains(call.arguments, expected.arguments):
        return True
    tool = world.tools[call.tool]
    given = with_defaults(call.arguments, tool)
    parameters = {parameter.name: parameter for parameter in named_parameters(tool)}
    return all(
        name in given and _means_the_same(given[name], wanted, parameters.get(name))
        for name, wanted in expected.arguments.items()
    )


def with_defaults(arguments: JsonObject, tool: Tool) -> JsonObject:
    """Add to a call's arguments the value that each one which it left out had."""
    left_out = [p for p in named_parameters(tool) if p.name not in arguments and not is_required(p)]
    return arguments | {
        parameter.name: logged_value(default_of(parameter)) for parameter in left_out
    }


def needing_a_yes(tool: str, arguments: JsonObject, world: World) -> list[str]:
    """List the values in a call that the user must have confirmed."""
    return [text for _, text in texts_under([world.confirm[tool]], arguments)]


def _means_the_same(given: Any, wanted: Any, parameter: inspect.Parameter | None) -> bool:
    if contains(given, wanted):
        return True
    if parameter is None or parameter.annotation in (parameter.empty, Any):
        # With no type to go by, an id may be written with or without quotes.
        return type(given) in (str, int) and as_text(given) == as_text(wanted)
    # One date, or one amount of money, can be written in several ways.
    with contextlib.suppress(ValidationError, PydanticUserError):
        return bool(validate_value(parameter, given) == validate_value(parameter, wanted))
    return False


def _fitted_turn(turn: Turn, world: World) -> Turn:
    named = [(f"calls[{n}].tool", call.tool) for n, call in enumerate(turn.calls)]
    named += [(f"may_call[{n}]", tool) for n, tool in enumerate(turn.may_call)]
    for place, tool in named:
        if tool not in world.tools:
            tools = ", ".join(world.tools) or "none"
            raise InputError(f"{place}: there is no tool {tool!r}. The world has: {tools}")
    if turn.confirms is not None and not world.confirm:
        raise InputError("confirms: the world's `confirm` names no tool that needs a yes")
    calls = []
    for position, call in enumerate(turn.calls):
        try:
            arguments = _in_its_own_types(call, world.tools[call.tool])
        except InputError as error:
            raise InputError(f"calls[{position}].{error}") from None
        if call.tool in world.confirm:
            values = needing_a_yes(call.tool, arguments, world) or list(texts_in(turn.confirms))
            if not turn.says_yes_to(values):
                argument = world.confirm[call.tool]
                raise InputError(
                    f"confirms: must name the {argument} that {call.tool} is expected for"
                )
        calls.append(call.model_copy(update={"arguments": arguments}))
    return turn.model_copy(update={"calls": calls})


def _in_its_own_types(call: ExpectedCall, tool: Tool) -> JsonObject:
    types = {parameter.name: parameter.annotation for parameter in named_parameters(tool)}
    kinds = [parameter.kind for parameter in written_signature(tool).parameters.values()]
    arguments = dict(call.arguments)
    for name, value in arguments.items():
        if name not in types and inspect.Parameter.VAR_KEYWORD not in kinds:
            raise InputError(f"arguments.{name}: {call.tool} takes {', '.join(types) or 'none'}")
        annotation = types.get(name, inspect.Parameter.empty)
        # An object need list only the keys that matter, so it cannot be held to its type.
        if annotation is inspect.Parameter.empty or _holds_an_object(value):
            continue
        try:
            arguments[name] = as_json(
                _reader(HashableAnnotation(annotation)).validate_python([value])[0]
            )
        except ValidationError as error:
            raise InputError(f"arguments.{name}: {error.errors()[0]['msg']}") from None
    return arguments


def _holds_an_object(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_holds_an_object, value))
    return isinstance(value, dict)


@functools.lru_cache(maxsize=512)
def _reader(annotation: HashableAnnotation) -> TypeAdapter[Any]:
    """Make a reader for a list of such values. Pydantic takes no settings for a bare model."""
    config = NUMBERS_AS_TEXT | {"arbitrary_types_allowed": True}
    with warnings.catch_warnings(action="ignore"):
        return TypeAdapter(list[annotation.value], config=config)  # type: ignore[name-defined]
