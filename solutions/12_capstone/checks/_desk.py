"""The half of the support bot that turns a call into its result, with one seeded bug or none."""

import ast
import contextlib
import inspect
import json
from datetime import date, datetime
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.dispatching import bind_call
from dispatchlab.agent.registry import Tool, Tools
from dispatchlab.transcript import parse_strictly

from ._styles import Style

KEY = "idempotency_key"


class Desk:
    """The tools of one conversation, and the way in which calls to them are answered."""

    def __init__(self, tools: Tools, scope: str, style: Style, bug: str) -> None:
        self._tools, self._scope, self._style, self._bug = tools, scope, style, bug
        self._signatures = {name: inspect.signature(t, eval_str=True) for name, t in tools.items()}
        self._keyless = {name: self._outline(name, without=KEY) for name in tools}
        self._first_charge: tuple[str, list[object]] | None = None

    def definitions(self) -> list[dict[str, Any]]:
        """Describe the tools for a request."""
        hidden = KEY if self._style.hides_key else ""
        names = list(self._tools)
        if self._style.reverses_tools:
            names.reverse()
        return agent.tool_definitions({name: self._outline(name, hidden) for name in names})

    def accepts(self, call: Any) -> bool:
        """Say whether a call is a good one."""
        try:
            self._keywords(call)
        except agent.BadCall:
            return False
        return True

    def results(self, call: Any) -> list[str]:
        """Give what is sent back for a call: one result, unless the bug says otherwise."""
        try:
            keywords = self._keywords(call)
        except agent.BadCall as error:
            return [self._written(self._failure(self._refusal_type(call), str(error)))]
        return [self._written(value) for value in self._values(call, keywords)]

    def declined(self) -> list[str]:
        """Give the result of a call that the bot will not run."""
        return [self._written(self._failure("not_run", "No more tools."))]

    def _outline(self, name: str, without: str) -> Tool:
        """Make a plain function with a tool's parameters, since the tool itself may be a mock."""

        def outline() -> None: ...

        signature = self._signatures[name]
        kept = [p for p in signature.parameters.values() if p.name != without]
        vars(outline)["__signature__"] = signature.replace(parameters=kept)
        outline.__doc__ = inspect.getdoc(self._tools[name])
        return outline

    def _takes_key(self, name: str) -> bool:
        return name in self._signatures and KEY in self._signatures[name].parameters

    def _keywords(self, call: Any) -> dict[str, Any]:
        name, text = call.function.name, self._misread(call.function.arguments)
        parsed = _parsed(text)
        ignores_key = self._takes_key(name) and not self._style.hides_key
        if ignores_key and isinstance(parsed, dict) and KEY in parsed:
            text = json.dumps({key: value for key, value in parsed.items() if key != KEY})
        outline, keywords = bind_call(name, text, self._keyless)
        if self._takes_key(name) and KEY in keywords:
            raise agent.BadCall("The key is not the model's to choose.")
        if self._bug == "unchecked_types":
            return keywords
        if self._bug == "refuses_brackets" and any(
            isinstance(value, str) and value.startswith("[") for value in keywords.values()
        ):
            raise agent.BadCall("A list arrived as text.")
        if self._bug == "converts_text":
            keywords = {key: _converted(outline, key, value) for key, value in keywords.items()}
        return agent.validate_arguments(outline, keywords)

    def _misread(self, text: str) -> str:
        """Apply the bugs that concern JSON which is not an object."""
        parsed = _parsed(text)
        match self._bug, parsed:
            case _, dict():
                return text
            case ("crashes_on_non_object", _) | ("crashes_on_encoded_twice", str()):
                raise AttributeError(f"{type(parsed).__name__!r} object has no attribute 'items'")
            case ("null_is_no_arguments", None) | ("empty_is_no_arguments", []):
                return "{}"
            case "decodes_twice", str(inner) if inner.lstrip().startswith("{"):
                return inner
        return text

    def _refusal_type(self, call: Any) -> str:
        parsed = _parsed(text := call.function.arguments)
        is_mislabelled = {
            "non_object_is_tool_failed": not isinstance(parsed, dict),
            "encoded_twice_is_tool_failed": isinstance(parsed, str),
            "misfit_is_tool_failed": isinstance(parsed, dict) and is_json(text),
        }
        return "tool_failed" if is_mislabelled.get(self._bug) else "invalid_call"

    def _values(self, call: Any, keywords: dict[str, Any]) -> list[object]:
        name = call.function.name
        if not self._takes_key(name):
            return self._run(name, keywords)
        intention = json.dumps([self._scope, name, keywords], sort_keys=True, default=str)
        if self._bug == "repeats_first_result" and self._first_charge:
            first_intention, first_values = self._first_charge
            if intention != first_intention:
                return first_values
        seeded = {"key_is_call_id": call.id, "key_is_scope": self._scope}
        key = seeded.get(self._bug, self._style.shape_key(intention))
        values = self._run(name, {**keywords, KEY: key})
        self._first_charge = self._first_charge or (intention, values)
        return values

    def _run(self, name: str, keywords: dict[str, Any]) -> list[object]:
        try:
            return [self._tools[name](**keywords)]
        except TimeoutError:
            return [self._failure("timeout", "The tool timed out.")]
        except Exception:
            failed = self._failure("tool_failed", "The tool failed.")
            seeded: dict[str, list[object]] = {
                "two_results": [failed, None],
                "no_result": [],
                "hides_failure": [None],
                "says_nothing": [{}],
                "claims_success": [failed | {"ok": True, "error_type": None, "message": "Done."}],
            }
            return seeded.get(self._bug, [failed])

    def _failure(self, error_type: str, reason: str) -> dict[str, Any]:
        message = self._style.word_failure(reason)
        return agent.failure(error_type, message, retryable=error_type == "timeout")

    def _written(self, value: object) -> str:
        if isinstance(value, str):
            return value
        if self._bug == "crashes_on_datetime":
            return json.dumps(value)
        with contextlib.suppress(TypeError, ValueError):
            return self._style.write_json(value, default=self._time_as_text, allow_nan=False)
        if self._bug != "datetime_is_failure":
            with contextlib.suppress(Exception):
                return agent.to_content(value)
        return self._written(self._failure("tool_failed", "The tool failed."))

    def _time_as_text(self, value: object) -> str:
        if not isinstance(value, date) or self._bug == "datetime_is_failure":
            raise TypeError(f"A {type(value).__name__} cannot be written as JSON.")
        if not isinstance(value, datetime) or self._bug == "keeps_only_the_day":
            return date.isoformat(value)
        seeded = {
            "wrong_day": value.replace(day=value.day % 28 + 1),
            "wrong_hour": value.replace(hour=(value.hour + 12) % 24),
            "wrong_minute": value.replace(minute=0 if value.minute else 30),
        }
        return self._style.write_time(seeded.get(self._bug, value))


def is_json(text: str) -> bool:
    """Say whether a call's arguments can be parsed. An empty string can."""
    try:
        parse_strictly(text or "{}")
    except (ValueError, RecursionError):
        return False
    return True


def _parsed(text: str) -> object:
    """Parse a call's arguments. Broken ones give an empty dict, and are refused later."""
    return json.loads(text) if text and is_json(text) else {}


def _converted(tool: Tool, key: str, value: object) -> object:
    """Read a list, in JSON's spelling or Python's, out of text that does not fit as it is."""
    with contextlib.suppress(agent.BadCall):
        agent.validate_arguments(tool, {key: value})
        return value
    if isinstance(value, str):
        with contextlib.suppress(ValueError, SyntaxError):
            read = _parsed(value) or ast.literal_eval(value.strip())
            if isinstance(read, list | tuple):
                return list(read)
    return value
