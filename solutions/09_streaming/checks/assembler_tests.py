import json
from collections.abc import Callable, Iterable
from dataclasses import replace

from dispatchlab.agent import ChatAdapter, StreamCut, ToolCall, TruncatedReply
from dispatchlab.checking import SuiteExercise, seeder
from dispatchlab.transcript import JsonObject


def _through_the_adapter(chunks: Iterable[JsonObject]) -> list[ToolCall]:
    adapter = ChatAdapter()
    reply = adapter.read(adapter.assemble(chunks))
    if reply.calls and reply.finish == "length":
        raise TruncatedReply("The model ran out of tokens.")
    return list(reply.calls)


def _parses(call: ToolCall) -> bool:
    try:
        json.loads(call.arguments or "{}")
    except ValueError:
        return False
    return True


def _join(pieces: list[JsonObject], bug: str) -> list[ToolCall]:
    calls: list[ToolCall] = []
    places: dict[int, int] = {}
    for piece in pieces:
        index, call_id, function = piece["index"], piece.get("id"), piece.get("function") or {}
        if index not in places:
            begins = True
        elif call_id == calls[places[index]].id:
            begins = bug == "splits_at_repeated_id"
        else:
            begins = bool(call_id) and bug != "fuses_same_index"
        if begins:
            places[index] = len(calls)
            calls.append(ToolCall(piece["id"], function.get("name") or "", ""))
        place = -1 if bug == "joins_to_latest" else places[index]
        text = calls[place].arguments + (function.get("arguments") or "")
        calls[place] = replace(calls[place], arguments=text)
    return calls


def _version(bug: str = "") -> Callable[..., list[ToolCall]]:
    def assemble(chunks: Iterable[JsonObject]) -> list[ToolCall]:
        choices = [c["choices"][0] for c in chunks if c["choices"] or bug == "needs_a_choice"]
        reasons = {choice.get("finish_reason") for choice in choices} - {None}
        calls = _join([p for c in choices for p in c["delta"].get("tool_calls") or []], bug)
        if not reasons and not (bug == "trusts_whole_json" and calls and all(map(_parses, calls))):
            raise StreamCut("unfinished")
        if calls and "length" in reasons and bug != "ignores_length":
            raise TruncatedReply("too long")
        return [call for call in calls if call.arguments or bug != "drops_bare_call"]

    return assemble


_BUGS = {
    "joins_to_latest": (
        "Interleaved calls are kept apart",
        "It adds each fragment to the call that began last.",
    ),
    "fuses_same_index": ("A new id starts a new call", "It fuses two calls that share an index."),
    "splits_at_repeated_id": (
        "A repeated id continues its call",
        "It starts a new call at every id, even a repeated one.",
    ),
    "drops_bare_call": (
        "A call with no argument text is kept",
        "It drops a call that has no argument text.",
    ),
    "needs_a_choice": (
        "A chunk with no choices is passed over",
        "It crashes on a chunk whose list of choices is empty.",
    ),
    "trusts_whole_json": (
        "A cut stream is refused",
        "It accepts a cut stream that has calls, if all of their arguments parse.",
    ),
    "ignores_length": (
        "A truncated call is refused",
        'It returns the calls when the finish reason is "length".',
    ),
}

exercise = SuiteExercise(
    hints=[
        "Write one short stream for each promise, and compare the whole result with a list of "
        "agent.ToolCall. End each stream with finish(), unless the test is about a cut.",
        "To interleave, begin call 0, begin call 1, and only then send more text for call 0. A "
        'chunk with no choices is {"choices": []}.',
        "A stream that is cut in the middle of its JSON is refused even by an assembler that "
        "only tries to parse. Send a call whose arguments are whole, and leave out finish().",
    ],
    why="Each stream is the shortest on which right and wrong code differ. The cut stream holds "
    "a whole call on purpose: with half a call, an assembler that never looks for the finish "
    "reason could refuse it too, and the bug would hide.",
    subject="assemble",
    correct=[_version(), _through_the_adapter],
    bugs=[seeder(_version)(name, *words) for name, words in _BUGS.items()],
)
