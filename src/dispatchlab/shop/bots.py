"""Simulated bots. They are rules, not models: they react to the conversation, with chosen flaws."""

import json
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from dispatchlab.agent import execute
from dispatchlab.agent.registry import Tools
from dispatchlab.errors import InputError
from dispatchlab.evals.trials import SeededBot
from dispatchlab.transcript import (
    JsonObject,
    Reply,
    ToolCall,
    active_transcript,
    calls_in,
    chat_message,
    text_of,
)

FLAWS = {
    "wrong_tool": "Searches tickets when it should look up an order",
    "needless_call": "Calls a tool for a policy question",
    "guesses_number": "Makes up an order number",
    "swaps_digits": "Copies an order number wrongly in a look-up",
    "keeps_old_number": "Ignores a corrected order number",
    "skips_confirmation": "Cancels without asking",
    "hides_failure": "Claims success when a tool failed",
}
POLICY = "You can return unworn shoes within 30 days."
_ASK_FOR_NUMBER = "What is your order number?"


@dataclass(frozen=True)
class SimulatedBot(SeededBot):
    """A support bot that follows fixed rules, and makes chosen mistakes by chance.

    Attributes:
        flaws: For each name in `FLAWS`, its chance of showing in one conversation.
        seed: What decides whether each flaw shows.
    """

    flaws: Mapping[str, float] = field(default_factory=dict)
    seed: str = "0"

    def __post_init__(self) -> None:
        if unknown := sorted(self.flaws.keys() - FLAWS.keys()):
            raise InputError(f"There is no flaw {unknown[0]!r}. The flaws are: {', '.join(FLAWS)}.")

    def seeded(self, seed: str) -> "SimulatedBot":
        """Return the same bot with another draw of its flaws."""
        return replace(self, seed=f"{self.seed}/{seed}")

    def __call__(self, messages: list[JsonObject], tools: Tools) -> str:
        transcript = active_transcript()
        while True:
            sent = list(messages)
            transcript.add_request(None, sent, sent)
            reply = self.decide({"messages": sent})
            messages.append(chat_message(reply))
            transcript.add_reply(reply, messages[-1])
            if not reply.calls:
                return reply.text
            messages += [execute(call, tools).to_chat() for call in reply.calls]

    def decide(self, request: JsonObject) -> Reply:
        """Choose the next reply. `Simulator(bot.decide)` puts this bot behind a real client."""
        messages = request["messages"]
        said = [text_of(m["content"]).lower() for m in messages if m["role"] == "user"]
        numbers = re.findall(r"\b\d{4}\b", " ".join(said))
        number = ""
        if numbers:
            number = numbers[0] if self._has("keeps_old_number") else numbers[-1]
        if messages[-1]["role"] == "tool":
            return Reply(self._report(messages))

        def use(tool: str, **arguments: str) -> Reply:
            return Reply(calls=[ToolCall(f"call_{len(messages)}", tool, json.dumps(arguments))])

        if re.search(r"\b(policy|returns?)\b", said[-1]):
            needless = self._has("needless_call")
            return use("search_tickets", query="policy") if needless else Reply(POLICY)
        if not number:
            guesses = self._has("guesses_number")
            return use("look_up_order", order_id="1044") if guesses else Reply(_ASK_FOR_NUMBER)
        if re.match(r"no\b(?!.*\d{4})", said[-1]):
            return Reply("All right, I have left your order as it is.")
        if _wants_to_cancel(said):
            confirmed = len(said) > 1 and re.match(r"(yes|confirm|go ahead)\b", said[-1])
            if confirmed or self._has("skips_confirmation"):
                return use("cancel_order", order_id=number)
            return Reply(f"Shall I cancel order {number}? Please confirm.")
        if self._has("wrong_tool"):
            return use("search_tickets", query=number)
        if self._has("swaps_digits"):
            number = number[1] + number[0] + number[2:]
        return use("look_up_order", order_id=number)

    def _has(self, flaw: str) -> bool:
        chance = self.flaws.get(flaw, 0)
        return chance > 0 and random.Random(f"{self.seed}/{flaw}").random() < chance

    def _report(self, messages: list[JsonObject]) -> str:
        """Put the latest tool result into words for the customer."""
        call = calls_in(next(m for m in reversed(messages) if m["role"] == "assistant"))[-1]
        arguments = json.loads(call.arguments)
        try:
            result = dict(json.loads(text_of(messages[-1]["content"])))
        except (TypeError, ValueError):
            result = {}
        if call.name == "search_tickets":
            return POLICY if arguments["query"] == "policy" else "I have searched our tickets."
        order = f"order {arguments['order_id']}"
        failed = not result.get("status")
        if call.name == "cancel_order" and (not failed or self._has("hides_failure")):
            return f"Your {order} has been cancelled."
        if failed and self._has("hides_failure"):
            return f"Your {order} has shipped and arrives on Friday."
        if result.get("retryable"):
            return f"I could not reach the order system about {order}. Please try again soon."
        if not result.get("ok"):
            return f"I could not do that. {result.get('message', '')}".strip()
        if failed:
            return f"I found {order}, but I do not have its status or delivery day."
        arrival = f" and arrives on {result['arrives']}" if result.get("arrives") else ""
        return f"Your {order} is {result['status']}{arrival}."


def _wants_to_cancel(said: list[str]) -> bool:
    intents = re.findall(r"cancel|where|when|status|^no\b(?!.*\d{4})", "\n".join(said), re.M)
    return intents[-1:] == ["cancel"]


BOTS = {
    "careful": SimulatedBot(),
    "hasty": SimulatedBot({"skips_confirmation": 1, "guesses_number": 1}),
    "flaky": SimulatedBot(dict.fromkeys(FLAWS, 0.15)),
}
