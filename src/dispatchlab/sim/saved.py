"""A reader for a saved conversation in any of its forms, which also finds the rules it breaks."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import explain, read_document
from dispatchlab.errors import InputError
from dispatchlab.sim.wire import CHAT, MESSAGES, RESPONSES, Api
from dispatchlab.sim.wire.shapes import Malformed, Violation
from dispatchlab.transcript import FORMAT, JsonObject, Step, Transcript

MAX_MESSAGES = 10_000
_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking")
_RESPONSES_ITEMS = ("message", "function_call", "function_call_output", "reasoning")


def read_conversation(path: Path) -> Transcript:
    """Read a transcript, a recording, a request or a list of messages from a file.

    Each rule that the conversation breaks becomes a step of the kind `rejected`.
    """
    data = read_document(path)
    if isinstance(data, dict) and "steps" in data:
        if data.get("format") != FORMAT:
            raise InputError(f"{path}: this version reads transcripts of the format {FORMAT}.")
        try:
            return Transcript(TypeAdapter(list[Step]).validate_python(data["steps"]))
        except ValidationError as error:
            raise InputError(f"{path}: steps{explain(error.errors()[0])}") from None
    if isinstance(data, dict) and (exchanges := _objects(data.get("exchanges"))):
        # The last request of a recording holds the conversation so far.
        data = exchanges[-1].get("request")
    body = {"messages": data} if isinstance(data, list) else data
    history = body.get("messages", body.get("input")) if isinstance(body, dict) else None
    if isinstance(history, str) and "input" in body:
        history = [{"role": "user", "content": history}]
    if not isinstance(history, list) or not history:
        raise InputError(f"{path} is not a transcript, a recording, a request or a message list.")
    if len(history) > MAX_MESSAGES:
        raise InputError(f"{path} holds more than {MAX_MESSAGES:,} messages.")
    return _judged(_api_of(body, history), body, history)


def _api_of(body: JsonObject, history: list[Any]) -> Api:
    """Guess which API a saved request was written for."""
    items = _objects(history)
    if "messages" not in body or any(item.get("type") in _RESPONSES_ITEMS for item in items):
        return RESPONSES
    blocks = [block for item in items for block in _objects(item.get("content"))]
    is_anthropic = (
        "system" in body
        or any("input_schema" in tool for tool in _objects(body.get("tools")))
        or any(block.get("type") in _ANTHROPIC_BLOCKS for block in blocks)
        or (str(body.get("model")).startswith("claude") and "max_tokens" in body)
    )
    has_chat_calls = any("tool_calls" in item for item in items)
    return MESSAGES if is_anthropic and not has_chat_calls else CHAT


def _objects(value: Any) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _judged(api: Api, body: JsonObject, history: list[Any]) -> Transcript:
    key = "input" if api is RESPONSES else "messages"
    body = {"model": "unknown", "max_tokens": 1, **body, key: history}
    if body.get("previous_response_id"):
        body["conversation"] = "stored at the provider"
    violations: list[Violation] = []
    readable = body
    try:
        for violation in api.rules(body):
            violations.append(violation)
    except Malformed as malformed:
        violations.append(malformed.violation)
        readable = {"model": "unknown", "max_tokens": 1, key: history[: malformed.violation.index]}
        if malformed.violation.index is None:
            readable[key] = history if _is_well_formed(api, readable) else []
    transcript = Transcript()
    transcript.add_messages(api.as_chat(readable)["messages"])
    for violation in violations:
        step = Step("rejected", f"{violation.rule}: {violation.message}", failed=True)
        if violation.index is not None:
            step = replace(step, offending=history[violation.index])
        transcript.add(step)
    return transcript


def _is_well_formed(api: Api, body: JsonObject) -> bool:
    try:
        list(api.rules(body))
    except Malformed:
        return False
    return True
