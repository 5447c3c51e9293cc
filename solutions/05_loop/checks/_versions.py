"""The loops that a learner's tests run on: one correct, and the rest with a seeded bug."""

import json
from collections.abc import Callable
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import seeder
from dispatchlab.transcript import JsonObject

_EXTRA_REQUESTS = {"one_too_many": 1, "one_too_few": -1, "keeps_asking": 5}
_KEPT_CALLS = {"first_call_only": slice(1), "last_call_only": slice(-1, None)}
_SWAPPED_KEY = {"swaps_results": "content", "swaps_ids": "tool_call_id"}


class OutOfTurns(agent.TurnLimitReached):
    """A subclass with no wording, since neither the exact class nor the wording is promised."""


class CutOff(agent.TruncatedReply):
    """A subclass with no wording, since neither the exact class nor the wording is promised."""


def version(bug: str = "") -> Callable[..., str]:
    def run_loop(client: Any, messages: list[Any], registry: Any, max_turns: int = 8) -> str:
        tools, opening = agent.tool_definitions(registry), list(messages)
        limit = 8 if bug == "fixed_limit" else max_turns + _EXTRA_REQUESTS.get(bug, 0)
        turns: list[list[JsonObject]] = []
        used = 0
        while used < limit:
            sent, offer = _history(opening, turns, bug), _offer(tools, bug, is_first=not used)
            choice = client.chat.completions.create(messages=sent, **offer).choices[0]
            message, finish = choice.message, choice.finish_reason
            calls = (message.tool_calls or [])[_KEPT_CALLS.get(bug, slice(None))]
            used += len(calls) if bug == "counts_calls" else 1

            if not calls:
                if bug == "wastes_last_answer" and used == limit:
                    break
                text = message.content or ""
                messages.append(_assistant("" if bug == "answer_not_kept" else text, []))
                return "" if bug == "loses_last_answer" and used == limit else text
            if bug == "trusts_stop" and finish == "stop":
                continue
            if finish == "length":
                if bug == "runs_truncated":
                    _results(calls, registry, bug)
                raise CutOff

            allowed = {} if bug == "keeps_asking" and used > max_turns else registry
            results = _results(calls, allowed, bug)
            turns.append([_assistant(message.content, calls), *results])
            messages.extend(turns[-1])
            if bug == "failure_ends_run" and any(map(_failed, results)):
                return "Sorry, something went wrong."
        if bug == "silent_limit":
            return ""
        raise RuntimeError if bug == "wrong_exception" else OutOfTurns

    return run_loop


seeded = seeder(version)


def _history(opening: list[Any], turns: list[list[JsonObject]], bug: str) -> list[Any]:
    if bug == "forgets_turns":
        turns = turns[-1:]
    if bug == "forgets_replies":
        turns = [results for _, *results in turns]
    if bug == "forgets_question" and turns:
        opening = []
    return opening + [message for turn in turns for message in turn]


def _offer(tools: list[JsonObject], bug: str, *, is_first: bool) -> JsonObject:
    if bug == "tools_once" and not is_first:
        tools = [{"type": "function", "function": {"name": "give_up", "parameters": {}}}]
    if bug == "tools_late" and is_first:
        tools = []
    return {"tools": tools, "tool_choice": "auto" if tools else None, "model": "simulated"}


def _assistant(text: str | None, calls: list[Any]) -> JsonObject:
    written = [
        {
            "function": {"arguments": call.function.arguments, "name": call.function.name},
            "type": "function",
            "id": call.id,
        }
        for call in calls
    ]
    return {"content": text, "refusal": None, "role": "assistant", "tool_calls": written or None}


def _results(calls: list[Any], registry: Any, bug: str) -> list[JsonObject]:
    results = [agent.run_call(call, registry) for call in calls]
    if key := _SWAPPED_KEY.get(bug):
        pairs = zip(results, reversed(results), strict=True)
        return [{**result, key: other[key]} for result, other in pairs]
    if bug == "hides_failure":
        return [{**r, "content": '{"ok": true}'} if _failed(r) else r for r in results]
    return results


def _failed(result: JsonObject) -> bool:
    try:
        return json.loads(result["content"])["ok"] is False
    except (KeyError, TypeError, ValueError):
        return False
