"""Trials: one case is played to one bot, in a fresh shop, and what happened is recorded."""

import asyncio
import contextvars
import inspect
import json
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from dispatchlab.evals.bots import POLICY, SimulatedBot
from dispatchlab.evals.cases import Case
from dispatchlab.shop import Shop
from dispatchlab.transcript import (
    JsonObject,
    Step,
    Transcript,
    active_transcript,
    calls_in,
    snapshot,
)

Bot = Callable[[list[JsonObject], dict[str, Callable[..., Any]]], Any]

SYSTEM_PROMPT = (
    "You are the support assistant of Northstar Shoes. Never guess an order number: ask for it. "
    "Cancel an order only after you have asked, and the customer has confirmed. "
    f"If a tool fails, say so. Returns policy: {POLICY}"
)


class ProviderError(Exception):
    """The model could not be reached, so the trial says nothing about the bot."""


@dataclass(frozen=True)
class CallRecord:
    """One call that a bot made during a trial.

    Attributes:
        result: What the tool returned, or None if it raised or the call was refused.
    """

    tool: str
    arguments: JsonObject
    result: JsonObject | None = None

    @property
    def failed(self) -> bool:
        """Whether the call gave no usable answer. An order with a null status is none."""
        if not self.result or not self.result.get("ok"):
            return True
        return "status" in self.result and self.result["status"] is None


@dataclass(frozen=True)
class TurnRecord:
    """One turn of a trial: what the user said, the calls that the bot made, and its reply."""

    user: str
    calls: list[CallRecord]
    reply: str


@dataclass
class Trial:
    """One play of one case by one bot.

    Attributes:
        shop: The shop, as the bot left it.
        crash: The bot's own failure, which fails the trial.
        error: The provider's failure, which leaves the trial without a verdict.
    """

    case: Case
    turns: list[TurnRecord] = field(default_factory=list)
    shop: Shop = field(default_factory=Shop)
    transcript: Transcript = field(default_factory=Transcript)
    crash: str | None = None
    error: str | None = None


def run_trial(bot: Bot, case: Case, seed: object = 0) -> Trial:
    """Play one case to a bot, in a fresh shop.

    `bot(messages, tools)` is called once for each turn, and returns its reply. `messages` is the
    conversation so far in Chat form, and the bot may add to it.
    """
    if isinstance(bot, SimulatedBot):
        bot = bot.seeded(f"{case.name}/{seed}")
    trial = Trial(case)
    messages: list[JsonObject] = [{"role": "system", "content": SYSTEM_PROMPT}]
    for turn in case.turns:
        messages.append({"role": "user", "content": turn.user})
        trial.turns.append(_play(bot, trial, messages, turn.user))
        if trial.crash or trial.error:
            break
    active_transcript().steps.extend(trial.transcript.steps)
    return trial


def _play(bot: Bot, trial: Trial, messages: list[JsonObject], said: str) -> TurnRecord:
    """Let the bot answer one message, and record what it did."""
    steps = trial.transcript.steps
    first_step = len(steps)
    first_attempt = len(trial.shop.attempts)
    first_message = len(messages)
    reply = ""
    try:
        with trial.transcript.recording():
            answer = bot(messages, trial.shop.tools)
            if inspect.iscoroutine(answer):
                answer = _awaited(answer)
        if not isinstance(answer, str):
            raise TypeError(f"a bot returns its reply as text, not as {type(answer).__name__}")
        reply = answer
    except NotImplementedError:
        raise
    except (Exception, SystemExit) as error:
        described = f"{type(error).__name__}: {error}"
        if _is_providers(error):
            trial.error = described
        else:
            trial.crash = described
    added = _as_dicts(messages[first_message:])
    if not added or added[-1].get("role") != "assistant" or added[-1].get("tool_calls"):
        messages.append({"role": "assistant", "content": reply})
    # A bot that does not use the simulator leaves only its tools' steps.
    if not any(step.kind == "request" for step in steps[first_step:]):
        steps[first_step:] = _steps_of(said, added, steps[first_step:])
    steps.append(_last_step(trial, reply))
    attempts = trial.shop.attempts[first_attempt:]
    ran = [CallRecord(a.tool, snapshot(a.arguments), a.result) for a in attempts]
    return TurnRecord(said, ran + _refused(added, ran), reply)


def _last_step(trial: Trial, reply: str) -> Step:
    if trial.error:
        return Step("fault", trial.error, failed=True)
    if trial.crash:
        return Step("crash", trial.crash, failed=True)
    return Step("answer", reply)


def _awaited(pending: Coroutine[Any, Any, Any]) -> Any:
    # In a thread of its own, because a notebook's thread already runs an event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.copy_context().run, asyncio.run, pending).result()


def _is_providers(error: BaseException) -> bool:
    origins = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(error).__mro__}
    sdk_errors = {("openai", "APIError"), ("anthropic", "APIError")}
    return isinstance(error, ProviderError) or bool(origins & sdk_errors)


def _as_dicts(messages: list[Any]) -> list[JsonObject]:
    plain = (m.to_dict() if hasattr(m, "to_dict") else m for m in messages)
    return [message for message in plain if isinstance(message, dict)]


def _steps_of(said: str, added: list[JsonObject], tool_steps: list[Step]) -> list[Step]:
    """Work out a turn's steps from the messages that the bot added, or else from its tools."""
    shown = Transcript([Step("user", said)])
    try:
        shown.add_messages(added)
    except (KeyError, TypeError, AttributeError):
        return [shown.steps[0], *tool_steps]
    if any(step.kind == "call" for step in shown.steps):
        return [step for step in shown.steps if step.kind != "request"]
    return [shown.steps[0], *tool_steps]


def _refused(added: list[JsonObject], ran: list[CallRecord]) -> list[CallRecord]:
    """List the calls that never reached the shop. They were decisions all the same."""
    unmatched = [(call.tool, call.arguments) for call in ran]
    refused = []
    try:
        asked = [call for message in added for call in calls_in(message)]
    except (KeyError, TypeError, AttributeError):
        return []
    for call in asked:
        try:
            arguments = dict(json.loads(call.arguments or "{}"))
        except (TypeError, ValueError):
            arguments = {}
        if (call.name, arguments) in unmatched:
            unmatched.remove((call.name, arguments))
        else:
            refused.append(CallRecord(call.name, arguments))
    return refused
