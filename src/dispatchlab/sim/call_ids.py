"""Ids for the simulated model's calls, in a form that each API will take back."""

import itertools
import re
from dataclasses import replace

from dispatchlab.sim.script import Plan
from dispatchlab.sim.wire import MESSAGES, Api
from dispatchlab.transcript import JsonObject, Reply, calls_in


def portable(call_id: str) -> str:
    """Replace the characters that Anthropic does not allow in an id."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", call_id)


def same_call(sent_id: str, fixture_id: str) -> bool:
    """Say whether a sent id is the one that a fixture wrote, with or without a suffix."""
    return portable(fixture_id) in (portable(sent_id), portable(re.sub(r"--\d+$", "", sent_id)))


class CallIds:
    """One simulator's source of call ids."""

    def __init__(self) -> None:
        self._fresh = (f"call_{n}" for n in itertools.count(1))

    def assign(self, plan: Plan, request: JsonObject, api: Api) -> Reply:
        """Return the plan's reply, with blank ids filled in and a fixture's repeats suffixed."""
        if not plan.reply.calls:
            return plan.reply
        said = (m for m in request["messages"] if m["role"] == "assistant")
        used = {call.id for message in said for call in calls_in(message)}
        chosen = {call.id for call in plan.reply.calls}
        calls = []
        for call in plan.reply.calls:
            call_id = call.id or next(i for i in self._fresh if i not in used and i not in chosen)
            if plan.fixture:
                stem = portable(call_id) if api is MESSAGES else call_id
                options = itertools.chain([stem], (f"{stem}--{n}" for n in itertools.count(2)))
                call_id = next(option for option in options if option not in used)
            used.add(call_id)
            calls.append(replace(call, id=call_id))
        return replace(plan.reply, calls=calls)
