"""Runs of a learner's loop, on the real client over the simulator."""

import json
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Outcome, attempt, require, show
from dispatchlab.sim.journal import Entry
from dispatchlab.sim.script import Line
from dispatchlab.transcript import JsonObject, Reply

from ._inputs import Bench, must_hold, said, same_json, sdk_choice
from ._provider import Provider

# It is more than any script needs, so that only the rules about limits meet the limit.
_AMPLE = 20


class Scene(Bench):
    """A client and a registry on which a loop is played, once or several times.

    Attributes:
        opening: The messages that each play starts from.
        messages: The list that the latest play gave to the loop.
        given: The sentence that describes the latest play.
    """

    def __init__(self, rng: Random, roles: Sequence[str] = ("user",)) -> None:
        super().__init__(rng)
        self.opening = [said(role, rng) for role in roles]
        self.messages: list[Any] = []
        self.given = ""
        self._provider = Provider()
        self._client = self._provider.quick_client()
        self._earlier_requests = 0

    def play(
        self,
        run_loop: Any,
        given: str,
        script: Sequence[Line],
        max_turns: int | None = _AMPLE,
        *,
        answer_keys: JsonObject | None = None,
        as_objects: Sequence[int] = (),
    ) -> Outcome:
        """Run the loop on a new copy of the opening. A request beyond the script breaks the rule.

        A `max_turns` of None is left out. `answer_keys` are added to a reply with no calls.
        `as_objects` are the positions in the opening at which the loop gets the SDK's objects.
        """

        def one_too_many(request: JsonObject) -> Line:
            require(
                False,
                f"{given}\nYour loop should have ended there, but it sent request "
                f"{len(script) + 1}. What makes it go round again?",
            )
            return ""

        self.given, self.runs = given, []
        self.messages = json.loads(json.dumps(self.opening))
        for position in as_objects:
            self.messages[position] = sdk_choice(self.opening[position], "stop").message
        self._earlier_requests += len(self.journal)
        self._provider.answer_keys = answer_keys or {}
        self._provider.use_script([*script, one_too_many])
        limit = () if max_turns is None else (max_turns,)
        return attempt(given, run_loop, self._client, self.messages, self.registry, *limit)

    @property
    def journal(self) -> list[Entry]:
        """Each request of the latest play, and how it was answered."""
        return list(self._provider.journal)[self._earlier_requests :]

    def request(self, number: int, outcome: Outcome, advice: str = "") -> JsonObject:
        """Give the body of a request that the loop should have sent."""
        if len(self.journal) < number:
            outcome.returned(advice)
            require(False, f"{self.given}\nYour loop returned before request {number}.\n{advice}")
        return dict(self.journal[number - 1].body or {})

    def history(self, replies: Sequence[Reply]) -> list[JsonObject]:
        return self.opening + [message for reply in replies for message in self.turn(reply)]

    def must_have_offered(self, requests: int, outcome: Outcome) -> None:
        """Demand the registry's tools, and the lesson's model, in each of so many requests."""
        definitions = agent.tool_definitions(self.registry)
        for number in range(1, requests + 1):
            request, where = self.request(number, outcome), f"{self.given}\nIn request {number}"
            tools, model = request.get("tools"), request.get("model")
            require(
                same_json(tools, definitions),
                f"{where}, tools was {show(tools)}.\n"
                "Does every request pass tools=agent.tool_definitions(registry)?",
            )
            require(request.get("tool_choice") != "none", f"{where}, tool_choice forbade them all.")
            require(model == "simulated", f"{where}, model was {show(model)}, not 'simulated'.")

    def must_have_sent(self, replies: Sequence[Reply], outcome: Outcome, advice: str) -> None:
        """Demand the whole history in the request that follows these replies."""
        number = len(replies) + 1
        sent = self.request(number, outcome, advice).get("messages") or []
        must_hold(self.given, f"request {number}", sent, self.history(replies), advice)

    def must_have_sent_results(
        self, replies: Sequence[Reply], outcome: Outcome, advice: str
    ) -> None:
        """Demand the results of these replies in the request that follows them."""
        number = len(replies) + 1
        must_hold(
            self.given,
            f"the results in request {number}",
            self.results_in(self.request(number, outcome, advice)),
            [result for reply in replies for result in self.turn(reply)[1:]],
            advice,
        )

    def must_have_kept(self, replies: Sequence[Reply], advice: str) -> None:
        must_hold(self.given, "the caller's list", self.messages, self.history(replies), advice)

    @staticmethod
    def results_in(request: JsonObject) -> list[JsonObject]:
        sent = request.get("messages") or ()
        return [m for m in sent if isinstance(m, dict) and m.get("role") == "tool"]


def must_have_answered(outcome: Outcome, text: str, advice: str) -> None:
    """Demand this answer, but let None pass for no text, so that one slip costs one part."""
    if text or outcome.returned(advice) is not None:
        outcome.equals(text, advice)
