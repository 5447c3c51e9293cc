"""One run of a learner's loop, on the real client over the simulator."""

import copy
from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING, Any

from dispatchlab.checking import Outcome, attempt, require
from dispatchlab.sim import Simulator
from dispatchlab.sim.script import Line
from dispatchlab.transcript import JsonObject, Reply

from ._inputs import Bench, must_hold, said

if TYPE_CHECKING:
    import httpx2


class _NullForNoText(Simulator):
    """The simulator writes no text as "", which would hide a loop that returns None."""

    def respond(self, request: "httpx2.Request") -> "httpx2.Response":
        import httpx2

        response = super().respond(request)
        response.read()
        body = response.json()
        for choice in body.get("choices", ()):
            choice["message"]["content"] = choice["message"]["content"] or None
        return httpx2.Response(response.status_code, json=body)


class Scene(Bench):
    """`roles` are those of the messages that the loop is given. Each one slows every request."""

    def __init__(self, rng: Random, roles: Sequence[str] = ("user",)) -> None:
        super().__init__(rng)
        self._opening = [said(role, rng) for role in roles]
        self.messages = copy.deepcopy(self._opening)
        self.simulator = _NullForNoText()
        self.given = ""

    def play(
        self, run_loop: Any, given: str, script: Sequence[Line], max_turns: int = 5
    ) -> Outcome:
        """A request beyond the end of the script breaks the rule, so an endless loop ends."""

        def one_too_many(request: JsonObject) -> Line:
            require(
                False,
                f"{given}\nYour loop should have ended there, but it sent request "
                f"{len(script) + 1}. What makes it go round again?",
            )
            return ""

        self.given = given
        self.simulator.use_script([*script, one_too_many])
        client = self.simulator.openai(max_retries=0)
        return attempt(given, run_loop, client, self.messages, self.registry, max_turns)

    def request(self, number: int, outcome: Outcome, advice: str = "") -> JsonObject:
        """The body of a request that the loop should have sent."""
        if len(self.simulator.requests) < number:
            outcome.returned(advice)
            require(False, f"{self.given}\nYour loop returned before request {number}.\n{advice}")
        return dict(self.simulator.requests[number - 1])

    def history(self, replies: Sequence[Reply]) -> list[JsonObject]:
        return self._opening + [message for reply in replies for message in self.turn(reply)]

    def must_have_sent_results(
        self, number: int, outcome: Outcome, reply: Reply, advice: str
    ) -> None:
        must_hold(
            self.given,
            f"the results in request {number}",
            self.results_in(self.request(number, outcome, advice)),
            self.turn(reply)[1:],
            advice,
        )

    def must_have_kept(self, replies: Sequence[Reply], advice: str) -> None:
        must_hold(self.given, "the caller's list", self.messages, self.history(replies), advice)

    @staticmethod
    def results_in(request: JsonObject) -> list[JsonObject]:
        sent = request.get("messages") or ()
        return [m for m in sent if isinstance(m, dict) and m.get("role") == "tool"]
