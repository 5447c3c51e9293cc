"""Faults: the things that go wrong with a real provider, made to happen on demand."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from dispatchlab.errors import InputError
from dispatchlab.sim.script import HttpError, Line, Plan, as_plan
from dispatchlab.transcript import ToolCall

Change = Callable[[Plan], Plan]


def _to_reply(**changes: object) -> Change:
    return lambda plan: replace(plan, reply=replace(plan.reply, **changes))  # type: ignore[arg-type]


def _to_last_call(change: Callable[[ToolCall], ToolCall]) -> Change:
    def change_plan(plan: Plan) -> Plan:
        *earlier, last = plan.reply.calls
        return replace(plan, reply=replace(plan.reply, calls=(*earlier, change(last))))

    return change_plan


def _to_arguments(change: Callable[[str], str]) -> Change:
    return _to_last_call(lambda call: replace(call, arguments=change(call.arguments)))


def _first_half(text: str) -> str:
    return text[: max(1, len(text) // 2)]


def _lists_as_text(arguments: str) -> str:
    try:
        members = json.loads(arguments).items()
    except (ValueError, AttributeError):
        return arguments
    return json.dumps({k: json.dumps(v) if isinstance(v, list) else v for k, v in members})


def _truncated(plan: Plan) -> Plan:
    halved = _to_arguments(_first_half)(plan)
    return replace(halved, reply=replace(halved.reply, finish_reason="length"))


def _repeated_call(plan: Plan) -> Plan:
    again = replace(plan.reply.calls[-1], id="")
    return replace(plan, reply=replace(plan.reply, calls=(*plan.reply.calls, again)))


_INSTEAD_OF_A_REPLY = {
    "rate_limit": Plan(error=HttpError(429, "Simulated rate limit.", retry_after=1)),
    "server_error": Plan(error=HttpError(500, "Simulated server error.", retry_after=1)),
    "timeout": Plan(times_out=True),
}
_ON_ANY_REPLY: dict[str, Change] = {
    "cut_stream": lambda plan: replace(plan, is_cut=True),
    "empty_tool_use": _to_reply(text="", calls=(), finish_reason="tool_calls"),
}
_ON_CALLS: dict[str, Change] = {
    "truncated": _truncated,
    "interleaved": lambda plan: replace(plan, order="interleaved"),
    "same_index": lambda plan: replace(plan, order="same_index"),
    "empty_arguments": _to_arguments(lambda _: ""),
    "null_arguments": _to_arguments(lambda _: "null"),
    "list_arguments": _to_arguments(lambda _: "[]"),
    "double_encoded": _to_arguments(json.dumps),
    "list_as_text": _to_arguments(_lists_as_text),
    "broken_json": _to_arguments(_first_half),
    "invented_name": _to_last_call(lambda call: replace(call, name=f"my_{call.name}"[:64])),
    "stop_with_calls": _to_reply(finish_reason="stop"),
    "repeated_call": _repeated_call,
}
_CHANGES = _ON_ANY_REPLY | _ON_CALLS
KINDS = (*_INSTEAD_OF_A_REPLY, *_CHANGES)


def fault(
    kind: str, reply: Line = "", *, status: int | None = None, retry_after: float | None = 1
) -> Plan:
    """Make a line for a script: a failed request, or `reply` with something wrong in it."""
    _require_known(kind)
    if kind in _INSTEAD_OF_A_REPLY:
        plan = _INSTEAD_OF_A_REPLY[kind]
        if plan.error:
            error = replace(plan.error, status=status or plan.error.status, retry_after=retry_after)
            plan = replace(plan, error=error)
        return replace(plan, fault=kind)
    plan = as_plan(reply)
    if kind in _ON_CALLS and not plan.reply.calls:
        raise InputError(f"The fault {kind!r} needs a call to spoil: fault({kind!r}, call(...)).")
    return replace(_CHANGES[kind](plan), fault=kind)


class RandomFaults:
    """A source of faults that spoils a share of a simulator's requests.

    `rate` is that share, from 0 to 1. The same `seed` spoils the same requests.
    """

    def __init__(self, kinds: Sequence[str], rate: float = 0.2, seed: int = 0) -> None:
        for kind in kinds or [""]:
            _require_known(kind)
        if not 0 <= rate <= 1:
            raise InputError(f"A fault rate lies between 0 and 1, and {rate} does not.")
        self._kinds, self._rate, self._random = list(kinds), rate, random.Random(seed)

    def apply(self, decide: Callable[[], Plan]) -> Plan:
        """Return the plan for one request: that of `decide()`, or by chance a faulty one."""
        if self._random.random() >= self._rate:
            return decide()
        kind = self._random.choice(self._kinds)
        # A failed request never reaches the model, so the retry gets the reply that was due.
        if kind in _INSTEAD_OF_A_REPLY:
            return fault(kind)
        plan = decide()
        applies = plan.reply.calls or (kind in _ON_ANY_REPLY and not plan.error)
        return fault(kind, plan) if applies else plan


def _require_known(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"There is no fault named {kind!r}. The faults are: {', '.join(KINDS)}.")
