"""The rule that holds in every framework: each call has one result, and each result a call.

A framework rewrites its messages for the provider, so the providers' other rules say nothing
about them.
"""

from dispatchlab.sim.logs.conversation import Conversation, Message, Problem
from dispatchlab.transcript import ToolCall, calls_in


def pairing_problems(
    conversation: Conversation, *, may_end_on_a_call: bool, may_open_on_a_result: bool = False
) -> list[Problem]:
    """List the calls that have no result, and the results that have no call."""
    problems = []
    waiting: list[tuple[ToolCall, Message]] = []
    answered: set[str] = set()
    last_spoken: Message | None = None
    for message in conversation.messages:
        if message.chat["role"] != "tool":
            last_spoken = message
            asked = [(call, message) for call in calls_in(message.chat)]
            # A later turn may use an id again, so its results are for its own calls.
            waiting = asked + waiting
            may_open_on_a_result &= message.chat["role"] != "assistant"
            continue
        call_id = message.chat["tool_call_id"]
        # With no id, a result answers the call that has waited longest in the latest reply.
        if match := next((p for p in waiting if call_id in (p[0].id, p[0].name, "")), None):
            waiting = [pair for pair in waiting if pair is not match]
            message.chat["tool_call_id"] = call_id = match[0].id
        elif call_id in answered:
            problems.append(
                Problem(f"The call {call_id!r} has two results.", message.sources[0], (call_id,))
            )
        elif not may_open_on_a_result:
            text = f"A result answers {call_id!r}, but no call before it has that id."
            problems.append(Problem(text, message.sources[0], (call_id,)))
        answered.add(call_id)
    problems += [
        Problem(
            f"The call {call.id!r} to {call.name} has no result.", message.sources[0], (call.id,)
        )
        for call, message in waiting
        if not (may_end_on_a_call and message is last_spoken)
    ]
    return problems
