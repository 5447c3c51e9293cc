"""The reader for a file of logs, which finds the conversations in it whatever their format."""

from pathlib import Path
from typing import Any

from dispatchlab.documents import read_documents
from dispatchlab.errors import InputError
from dispatchlab.sim.logs.conversation import MAX_MESSAGES, Conversation, Unreadable
from dispatchlab.sim.logs.frameworks import add_messages, reader_for
from dispatchlab.sim.logs.pairing import pairing_problems
from dispatchlab.sim.logs.provider_apis import is_message, read_request
from dispatchlab.sim.logs.spans import is_trace, read_spans
from dispatchlab.transcript import JsonObject

_LINE_SUFFIXES = {".jsonl", ".ndjson"}


def read_log(path: Path) -> list[Conversation]:
    """Read every conversation in a file, or raise `InputError` with the place and the cause."""
    return conversations_in(read_documents(path), path)


def conversations_in(documents: list[tuple[int, Any]], path: Path) -> list[Conversation]:
    """Find the conversations in a file's JSON values, which come with their line numbers."""
    records = [(f"line {line}", value) for line, value in documents]
    is_collection = len(records) > 1 or not _LINE_SUFFIXES.isdisjoint(map(str.lower, path.suffixes))
    if len(records) == 1 and _is_list_of_records(records[0][1]):
        records = [(f"item {n}", item) for n, item in enumerate(records[0][1], start=1)]
        is_collection = True
    values = [value for _, value in records]
    if is_collection and all(map(_is_one_message, values)):
        records = [("", values)]
    place = ""
    try:
        if all(is_trace(value) and _history_in(value) is None for value in values):
            return read_spans(values)
        conversations = []
        for place, record in records:
            conversations.append(_conversation(record, is_collection))
            conversations[-1].place = place if len(records) > 1 else ""
    except Unreadable as error:
        where = f"{path}, {place}" if place and is_collection else path
        raise InputError(f"{where}: {error}.") from None
    return conversations


def _is_list_of_records(value: Any) -> bool:
    if not isinstance(value, list) or not value or any(map(_is_one_message, value)):
        return False
    return all(is_trace(item) or _history_in(_request_in(item)) is not None for item in value)


def _is_one_message(value: Any) -> bool:
    is_pydantic_ais = isinstance(value, dict) and "parts" in value
    return is_pydantic_ais or (is_message(value) and _history_in(value) is None)


def _conversation(record: Any, is_collection: bool) -> Conversation:
    if (
        isinstance(record, dict)
        and isinstance(record.get("exchanges"), list)
        and record["exchanges"]
    ):
        # The last request of a recording holds the conversation so far.
        last = record["exchanges"][-1]
        record = (
            {"request": last.get("request"), "response": last} if isinstance(last, dict) else {}
        )
    body = _request_in(record)
    history = _history_in(body)
    if not history:
        raise Unreadable(
            "this is not a transcript, a recording, a request, a message list or a span"
        )
    if len(history) > MAX_MESSAGES:
        raise Unreadable(f"this conversation holds more than {MAX_MESSAGES:,} messages")
    if reader := reader_for(history):
        conversation = Conversation()
        if isinstance(body.get("system"), str):
            conversation.add({"role": "system", "content": body["system"]}, body["system"])
        add_messages(conversation, history, reader)
        conversation.problems = pairing_problems(conversation, may_end_on_a_call=True)
        return conversation
    response = record.get("response") if isinstance(record, dict) else None
    # A request that ends on a call is refused. A log or a training example may well stop there.
    is_stored = is_collection and "model" not in body
    return read_request(body, history, response, may_end_on_a_call=is_stored)


def _request_in(record: Any) -> JsonObject:
    """Find the object that holds a record's messages. A gateway or a batch file wraps it."""
    if isinstance(record, list):
        return {"messages": record}
    if not isinstance(record, dict):
        return {}
    if _history_in(record) is None:
        for key in ("request", "body", "input"):
            if isinstance(record.get(key), dict):
                return _request_in(record[key])
    return record


def _history_in(body: JsonObject) -> list[Any] | None:
    history = body.get("messages", body.get("input"))
    if isinstance(history, str) and "messages" not in body:
        return [{"role": "user", "content": history}]
    return history if isinstance(history, list) else None
