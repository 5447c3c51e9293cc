"""The support bot, in either of two correct styles or with one seeded bug."""

from collections.abc import Callable, Sequence
from typing import Any

from dispatchlab.agent.registry import Tools
from dispatchlab.checking import SuiteExercise, seeder

from ._desk import Desk, is_json
from ._styles import OPPOSITE, PLAIN, Style

HANDOVER = "I am passing you to a colleague."
EXTRA_REQUESTS = {"keeps_asking": 20, "one_request_more": 1, "one_request_fewer": -1}


def version(bug: str = "", style: Style = PLAIN) -> Callable[..., str]:
    """Make the bot that has the bug of this name, or a correct one."""

    def bot(client: Any, messages: list[Any], tools: Tools, scope: str, max_turns: int = 4) -> str:
        answer = _talk(client, messages, Desk(tools, scope, style, bug), max_turns, style, bug)
        if style.records_answer:
            messages.append({"role": "assistant", "content": answer})
        return answer

    return bot


def _talk(
    client: Any, messages: list[Any], desk: Desk, max_turns: int, style: Style, bug: str
) -> str:
    offered = desk.definitions()
    # With no request at all, `converse` would crash, and so catch the bug for a test that cannot.
    limit = max(max_turns + EXTRA_REQUESTS.get(bug, 0), min(max_turns, 1))
    for turn in range(1, limit + 1):
        reply = client.chat.completions.create(model=style.model, messages=messages, tools=offered)
        message, finish_reason = reply.choices[0].message, reply.choices[0].finish_reason
        calls = message.tool_calls or []
        if bug == "drops_broken_call":
            calls = [call for call in calls if is_json(call.function.arguments)]
        if not calls or (bug, finish_reason) == ("trusts_stop", "stop"):
            return str(message.content or "")
        if finish_reason == "length" and bug != "runs_cut_reply":
            if bug == "hands_over_too_late":
                for call in calls:
                    desk.results(call)
            if style.records_cut_calls:
                _record(messages, message, [(call, desk.declined()) for call in calls], style)
            return HANDOVER
        if turn == max_turns and not style.runs_last_calls:
            break
        is_shut = turn > max_turns or (bug, finish_reason) == ("refuses_stop", "stop")
        results = [
            (call, desk.declined() if is_shut else desk.results(call))
            for call in _noticed(calls, desk, bug)
        ]
        _record(messages, message, [(call, texts) for call, texts in results if texts], style)
    if bug == "keeps_asking":
        raise RuntimeError(f"The bot was stopped after {limit} requests.")
    return HANDOVER


def _noticed(calls: list[Any], desk: Desk, bug: str) -> list[Any]:
    """Leave out the broken calls that the bug overlooks."""
    readable = [call for call in calls if is_json(call.function.arguments)]
    if bug == "drops_lone" and not readable:
        return []
    if bug == "drops_broken_sibling" and any(map(desk.accepts, calls)):
        return readable
    return calls


def _record(
    messages: list[Any], message: Any, results: list[tuple[Any, list[str]]], style: Style
) -> None:
    """Add the answered calls and their results. A lost call leaves no trace for the API to see."""
    if not results:
        return
    if style.keeps_sdk_objects:
        messages.append(message)
    else:
        calls = [_as_dict(call) for call, _ in results]
        messages.append({"role": "assistant", "content": message.content, "tool_calls": calls})
    for call, texts in results:
        messages += [{"role": "tool", "tool_call_id": call.id, "content": text} for text in texts]


def _as_dict(call: Any) -> dict[str, Any]:
    function = {"name": call.function.name, "arguments": call.function.arguments}
    return {"id": call.id, "type": "function", "function": function}


def incident(
    *, hints: Sequence[str], why: str, bugs: Sequence[tuple[str, str, str]]
) -> SuiteExercise:
    """Make an incident's exercise. A bug is a name that `version` knows, a title and a text."""
    seeded = [seeder(version)(*bug) for bug in bugs]
    correct = [version(), version(style=OPPOSITE)]
    return SuiteExercise(hints=hints, why=why, subject="bot", correct=correct, bugs=seeded)
