import json
from collections.abc import Sequence
from dataclasses import astuple
from random import Random
from typing import Any

from dispatchlab.agent import StreamCut, ToolCall, TruncatedReply
from dispatchlab.agent.streams import assemble_chat
from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word
from dispatchlab.transcript import JsonObject

exercise = Exercise(
    hints=[
        "Keep three things as you loop: a list of the calls begun, a dict from each index to the "
        "call that is open there, and the finish reason. A ToolCall cannot be changed, so collect "
        "each call's parts in a dict, and make the ToolCalls at the end.",
        "A fragment begins a call when nothing is open at its index, or when it has an id that "
        "differs from the open call's. Put the new dict in both the list and the dict of indexes.",
        "`piece.get('function') or {}` copes with a key that is missing and with one that is "
        "None. `for choice in chunk['choices']` copes with no choices. Judge the finish reason "
        "after the loop, and do not let a later None overwrite it.",
    ],
    why="The list remembers the order in which calls began, and the dict says where a fragment "
    "goes now. Both hold the same objects, so a reused index loses nothing. No call is handed "
    "over until the whole stream has been read and its ending judged.",
    finished=[assemble_chat],
)


def _calls(rng: Random, count: int) -> list[ToolCall]:
    name = word(rng)
    return [
        ToolCall(f"call_{word(rng)}", word(rng) if n == 2 else name, json.dumps({"q": word(rng)}))
        for n in range(count)
    ]


def _fragments(call: ToolCall, index: int, size: int = 9) -> list[JsonObject]:
    first, *rest = [call.arguments[n : n + size] for n in range(0, len(call.arguments), size)]
    head = {"index": index, "id": call.id, "function": {"name": call.name, "arguments": first}}
    return [head, *({"index": index, "function": {"arguments": text}} for text in rest)]


def _with_nones(piece: JsonObject) -> JsonObject:
    return {"id": None, **piece, "function": {"name": None, **piece["function"]}}


def _chunk(delta: JsonObject, reason: str | None = None) -> JsonObject:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


def _stream(pieces: Sequence[JsonObject], reason: str | None = "tool_calls") -> list[JsonObject]:
    chunks = [_chunk({"tool_calls": [piece]}) for piece in pieces]
    return [*chunks, _chunk({}, reason)] if reason else chunks


def _send(assemble: Any, chunks: list[JsonObject]) -> Outcome:
    def line(chunk: JsonObject) -> str:
        if not chunk["choices"]:
            return str(chunk)
        choice = chunk["choices"][0]
        reason = choice.get("finish_reason", "left out")
        return str(choice["delta"]) + (f", finish_reason {reason}" if reason else "")

    lines = "".join(f"\n  {line(chunk)}" for chunk in chunks)
    given = f"The stream's deltas were:{lines}" if chunks else "The stream had no chunks."
    return attempt(given, assemble, iter(json.loads(json.dumps(chunks))))


def _must_give(assemble: Any, chunks: list[JsonObject], calls: list[ToolCall], advice: str) -> None:
    outcome = _send(assemble, chunks)
    got = outcome.returned(advice)
    require(
        isinstance(got, list) and all(isinstance(call, ToolCall) for call in got),
        f"{outcome.given}\nYou returned {show(got)}, not a list of agent.ToolCall.",
    )
    require(
        same([astuple(call) for call in got], [astuple(call) for call in calls]),
        f"{outcome.given}\nYou returned {show(got)}\nand it should be {show(calls)}.\n{advice}",
    )


@exercise.rule("Fragments are joined", part="joining")
def joined(assemble: Any, rng: Random) -> None:
    advice = "Is each piece of text added just as it came, the first included?"
    for text in (json.dumps({"q": word(rng)}), ' {"b":1,  "a": "é"} ', '{"n": 1000000000000000'):
        call = ToolCall(f"call_{word(rng)}", word(rng), text)
        _must_give(assemble, _stream(_fragments(call, 0, 4)), [call], advice)
    one, two = calls = _calls(rng, 2)
    pieces = _fragments(one, 0) + _fragments(two, 1)
    _must_give(assemble, _stream([*map(_with_nones, pieces)]), calls, "A key may hold None.")
    together = [_chunk({"tool_calls": pieces}), _chunk({}, "tool_calls")]
    _must_give(assemble, together, calls, "One delta may hold several fragments.")
    together = [_chunk({"tool_calls": pieces}, "tool_calls")]
    _must_give(assemble, together, calls, "The chunk that finishes may hold fragments too.")
    together = [_chunk({"content": word(rng), "tool_calls": pieces}), _chunk({}, "tool_calls")]
    _must_give(assemble, together, calls, "A delta with text may hold fragments too.")


@exercise.rule(
    "Interleaved calls are kept apart", part="joining", cases=[(0, 1), (1, 2), (2, 0, 1)]
)
def interleaved(assemble: Any, rng: Random, indexes: tuple[int, ...]) -> None:
    calls = _calls(rng, len(indexes))
    heads, tails = zip(*map(_fragments, calls, indexes), strict=True)
    advice = "An index says which call a fragment is for, and not where that call stands."
    for ends in (tails, tails[::-1]):
        _must_give(assemble, _stream([*heads, *ends]), calls, advice)


@exercise.rule("A new id starts a new call", part="joining")
def new_id(assemble: Any, rng: Random) -> None:
    calls = _calls(rng, 3)
    advice = "Do you compare a fragment's id with that of the call that is open at its index?"
    for size in (99, 9):
        pieces = [piece for call in calls for piece in _fragments(call, 0, size)]
        _must_give(assemble, _stream(pieces), calls, advice)
    (a, a_end), (b, b_end), (c, c_end) = map(_fragments, calls, (0, 1, 0))
    _must_give(assemble, _stream([a, b, a_end, c, b_end, c_end]), calls, advice)
    a_end["id"], b_end["id"], b_end["function"]["name"] = a["id"], b["id"], calls[1].name
    advice = "A repeated id continues its call, and a repeated name adds nothing."
    _must_give(assemble, _stream([a, b, a_end, b_end]), calls[:2], advice)


@exercise.rule(
    "A call with no argument text is kept",
    part="joining",
    cases=[{"arguments": ""}, {"arguments": None}, {}],
)
def no_arguments(assemble: Any, rng: Random, rest: JsonObject) -> None:
    bare, (other,) = ToolCall(f"call_{word(rng)}", word(rng), ""), _calls(rng, 1)
    head = {"index": 0, "id": bare.id, "function": {"name": bare.name, **rest}}
    advice = 'A key may be missing or None, and a call with no text has the arguments "".'
    _must_give(assemble, _stream([head, *_fragments(other, 1)]), [bare, other], advice)
    empty: list[JsonObject] = [{"index": 0}, {"index": 0, "function": None}]
    _must_give(assemble, _stream([head, *empty]), [bare], advice)


@exercise.rule("Other chunks are passed over", part="joining")
def other_chunks(assemble: Any, rng: Random) -> None:
    calls = _calls(rng, 1)
    head, tail, end = _stream(_fragments(calls[0], 0))
    text = _chunk({"content": word(rng), "tool_calls": None})
    role = {"choices": [{"delta": {"role": "assistant"}}]}
    usage = {"choices": [], "usage": {"total_tokens": rng.randint(20, 99)}}
    advice = "A chunk may have no choices, a delta no fragments, and a choice no finish_reason."
    _must_give(assemble, [role, text, _chunk({}, "stop")], [], advice)
    _must_give(assemble, [{"choices": []}, head, text, tail, end, usage], calls, advice)
    _must_give(assemble, [head, tail, end, _chunk({})], calls, "Is the finish reason kept?")


@exercise.rule("A cut stream is refused", part="ending")
def cut_stream(assemble: Any, rng: Random) -> None:
    whole = _stream(_fragments(_calls(rng, 1)[0], 0), None)
    for chunks in (whole[:1], whole, [*whole, {"choices": []}], [_chunk({"content": "I"})], []):
        _send(assemble, chunks).raised(StreamCut, "No chunk had a finish reason.")


@exercise.rule("A truncated call is refused", part="ending")
def truncated(assemble: Any, rng: Random) -> None:
    calls = _calls(rng, 1)
    pieces = _fragments(calls[0], 0)
    for sent in (pieces[:1], pieces):
        outcome = _send(assemble, _stream(sent, "length"))
        require(
            not isinstance(outcome.raised(TruncatedReply), StreamCut),
            f"{outcome.given}\nYou raised StreamCut, but this stream reached its finish reason.",
        )
    advice = 'Refuse only when the reason is "length" and there are calls.'
    _must_give(assemble, [_chunk({"content": word(rng)}, "length")], [], advice)
    for reason in ("stop", "function_call"):
        _must_give(assemble, _stream(pieces, reason), calls, advice)
