"""The loops that a learner's tests run on: one correct, and the rest with a seeded bug."""

import json
from collections.abc import Callable
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import seeder
from dispatchlab.transcript import JsonObject

_EXTRA_REQUESTS = {"one_too_many": 1, "one_too_few": -1, "keeps_asking": 5}


def version(bug: str = "") -> Callable[..., str]:
    def run_loop(client: Any, messages: list[Any], registry: Any, max_turns: int = 8) -> str:
        tools, opening = agent.tool_definitions(registry), list(messages)
        limit = 8 if bug == "fixed_limit" else max_turns + _EXTRA_REQUESTS.get(bug, 0)
        latest: list[JsonObject] = []
        used = 0
        while used < limit:
            sent = opening + latest if bug == "forgets_turns" else list(messages)
            offer = {"tools": tools, "tool_choice": "auto"}
            if not tools or (bug == "tools_once" and used):
                offer = {}
            reply = client.chat.completions.create(messages=sent, model="simulated", **offer)
            message, finish = reply.choices[0].message, reply.choices[0].finish_reason
            calls = message.tool_calls or []
            used += len(calls) if bug == "counts_calls" else 1

            if not calls or (bug == "trusts_stop" and finish == "stop"):
                if bug == "wastes_last_answer" and used == limit:
                    break
                text = message.content or ""
                if bug != "answer_not_kept":
                    messages.append({**message.model_dump(), "content": text, "tool_calls": None})
                return text
            if finish == "length":
                if bug == "runs_truncated":
                    _results(calls, registry, bug)
                raise agent.TruncatedReply("cut off")

            if bug == "first_call_only":
                calls = calls[:1]
            allowed = {} if bug == "keeps_asking" and used > max_turns else registry
            results = _results(calls, allowed, bug)
            asked = {**message.model_dump(), "tool_calls": [call.to_dict() for call in calls]}
            latest = [asked, *results]
            messages.extend(latest)
            if bug == "failure_ends_run" and any(map(_failed, results)):
                return "Sorry, something went wrong."
        if bug == "silent_limit":
            return ""
        raise agent.TurnLimitReached("out of turns")

    return run_loop


seeded = seeder(version)


def _results(calls: list[Any], registry: Any, bug: str) -> list[JsonObject]:
    results = [agent.run_call(call, registry) for call in calls]
    if bug == "swaps_results":
        pairs = zip(results, reversed(results), strict=True)
        return [{**result, "content": other["content"]} for result, other in pairs]
    return results


def _failed(result: JsonObject) -> bool:
    try:
        return json.loads(result["content"])["ok"] is False
    except (KeyError, TypeError, ValueError):
        return False
