import json
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.registry import Tools
from dispatchlab.checking import Exercise, attempt, draw, require, same, show, word
from dispatchlab.shop import Shop
from dispatchlab.sim import Reply, Simulator, call
from dispatchlab.transcript import JsonObject, calls_in, text_of

from ._conversation import mismatch, parsed

exercise = Exercise(
    hints=[
        "Compare the fake that was written from memory with the real reply at the top of the "
        "lesson. Where is a call's name? What type are its arguments? What stands for no calls?",
        "Three faults come from the fake's shape. Two more are in the second request, which the "
        "fake never judged. The 400 tells you which message is wrong.",
        "agent.run_call reads a real call and returns a tool message whose content is text. "
        "Before the first result, the messages need the model's own message, once.",
    ],
    why="Three faults came from the fake's shape: the missing `function` level, arguments as a "
    "dict, and [] for no calls. Two came from its accepting anything: a dict as content, and "
    "results with no call before them. The real client over the simulator exposes all five.",
    finished=[agent.run_loop],
)


def _calls(rng: Random, count: int) -> list[tuple[str, JsonObject]]:
    """Give up to twelve calls. The first two are alike, and the third has a result that fails."""
    first = ("find_stock", {"size": rng.randint(35, 39), "name": word(rng)})
    calls: list[tuple[str, JsonObject]] = [
        first,
        first,
        ("reserve_stock", {"name": f" My {word(rng).title()}, café\n"}),
        ("Ping", {}),
        ("find_stock", {"name": "", "size": 0, "note": None}),
        ("find_stock", {"name": "0042", "note": draw.awkward_text(rng)}),
        ("find_stock", {"name": word(rng), "price": 42 + 2 / 3, "colours": ["red", "blue", "red"]}),
    ]
    calls += [("find_stock", {"name": word(rng)}) for _ in range(5)]
    return calls[:count]


def _tools(shop: Shop) -> dict[str, Any]:
    def find_stock(
        name: str,
        size: int = 40,
        note: str | None = "none",
        price: float = 0.5,
        colours: list[str] | None = None,
    ) -> JsonObject:
        # The shelf differs on each run, so two calls that are alike have values of their own.
        shelf = len(shop.attempts)
        return {"name": name, "sizes": [size, 0, size], "note": note, "shelf": shelf, "kg": 1 / 3}

    def reserve_stock(name: str) -> JsonObject:
        return agent.failure("timeout", f"No answer about {name}.", retryable=True)

    def ping() -> JsonObject:
        return {}

    tools: Tools = {"reserve_stock": reserve_stock, "find_stock": find_stock, "Ping": ping}
    return {name: shop.logged(tool) for name, tool in tools.items()}


class _Round:
    """One run of the bot, in which the model makes `count` calls and then answers."""

    def __init__(
        self, bot: Any, rng: Random, count: int, *, speaks: bool = False, is_awkward: bool = False
    ) -> None:
        self.question, text = "Have you got these in stock?", "Let me look."
        self.answer = f"The {word(rng)} is in stock."
        if is_awkward:
            self.question, text, self.answer = (draw.awkward_text(rng) for _ in range(3))
        self.shop, self.asked = Shop(), _calls(rng, count)
        self.registry = _tools(self.shop)
        self.definitions = agent.tool_definitions(self.registry)
        ids = draw.call_ids(rng, count)
        calls = [call(*asked, id=call_id) for asked, call_id in zip(self.asked, ids, strict=True)]
        self.first = Reply(text if speaks else "", calls)
        self.sim = Simulator([self.first, self.answer] if calls else [self.answer])
        self.sim.honours_tool_choice = False
        self.given = (
            f"The model {'said some words and ' * speaks}called {show(self.asked)}."
            if calls
            else f"The model answered {show(self.answer)} at once, with no calls."
        )
        self.outcome = attempt(self.given, bot, self.sim.openai(), self.registry, self.question)

    def messages(self, number: int) -> list[JsonObject]:
        """Give the messages of an accepted request, less any system prompt."""
        entry = self.sim.journal[number - 1]
        require(entry.status == 200, f"{self.given}\nRequest {number} was rejected: {entry.error}")
        return [m for m in entry.body["messages"] if m["role"] not in ("system", "developer")]

    def second_request(self) -> list[JsonObject]:
        self.outcome.returned()
        count = len(self.sim.requests)
        require(count == 2, f"{self.given}\nThe number of requests was {count}, not 2.")
        return self.messages(2)

    def require_said(self, number: int, roles: list[str], texts: Sequence[str]) -> None:
        """Break the rule unless a request has these roles, and opens with these texts."""
        messages = self.messages(number)
        sent = [message["role"] for message in messages]
        require(sent == roles, f"{self.given}\nRequest {number} had the roles {sent}, not {roles}.")
        for message, text in zip(messages, texts, strict=False):
            content = text_of(message.get("content"))
            require(
                content == text,
                f"{self.given}\nIn request {number}, the {message['role']} message's content is "
                f"{mismatch(content, text)}",
            )

    def require_tools(self) -> None:
        for number, request in enumerate(self.sim.requests, start=1):
            if not same(request.get("tools"), self.definitions):
                require(
                    False,
                    f"{self.given}\nThe tools of request {number} were "
                    f"{show(request.get('tools'))}.\n"
                    "They should be agent.tool_definitions(registry).",
                )


@exercise.rule("A reply with no calls is the answer", cases=[False, True])
def no_calls(bot: Any, rng: Random, is_awkward: bool) -> None:
    run = _Round(bot, rng, 0, is_awkward=is_awkward)
    run.outcome.returned("What is the SDK's tool_calls when there are no calls?")
    run.outcome.equals(run.answer, "Return the reply's text as it is.")
    count = len(run.sim.requests)
    require(count == 1, f"{run.given}\nYou made {count} requests, and one was enough.")
    run.require_said(1, ["user"], [run.question])
    client = Simulator(["Good morning.", "Goodbye."]).openai()
    for question, reply in (("Hello", "Good morning."), ("That is all.", "Goodbye.")):
        given = f"We put two questions to one client. To {question!r}, the model said {reply!r}."
        attempt(given, bot, client, run.registry, question).equals(reply)


@exercise.rule("Each call runs once", cases=[1, 12])
def runs_once(bot: Any, rng: Random, count: int) -> None:
    run = _Round(bot, rng, count, speaks=True)
    ran = [_key(each.tool, each.arguments) for each in run.shop.attempts]
    wanted = [_key(name, keywords) for name, keywords in run.asked]
    if sorted(ran) == sorted(wanted):
        return
    run.outcome.returned("Where does the SDK keep a call's name and arguments, and as what?")
    key = next(key for key in [*wanted, *ran] if ran.count(key) != wanted.count(key))
    require(
        False,
        f"{run.given}\nThe number of runs of {key[0]} with {show(key[1])} was {ran.count(key)}, "
        f"and should be {wanted.count(key)}.\n"
        "Does every call run once, with all of its arguments, even when there is text?",
    )


def _key(name: str, keywords: JsonObject) -> tuple[str, str]:
    """Identify a run by its function's name, which is the tool's name in lower case."""
    return name.lower(), json.dumps(keywords, sort_keys=True, ensure_ascii=False, default=repr)


@exercise.rule("The second request holds the whole conversation")
def conversation(bot: Any, rng: Random) -> None:
    _require_conversation(_Round(bot, rng, 5, speaks=True, is_awkward=True))


def _require_conversation(run: _Round) -> None:
    messages = run.second_request()
    roles = ["user", "assistant", *["tool"] * len(run.asked)]
    run.require_said(2, roles, (run.question, run.first.text))
    sent, made = (
        [(c.id, c.name, parsed(c.arguments)) for c in calls]
        for calls in (calls_in(messages[1]), run.first.calls)
    )
    if not same(sent, made):
        require(
            False,
            f"{run.given}\nIn request 2, the model's calls had become {show(sent)}.\n"
            "Send its message back as it came.",
        )


@exercise.rule("Each result holds its own tool's value")
def values(bot: Any, rng: Random) -> None:
    run = _Round(bot, rng, 12)
    _require_conversation(run)
    sent = {m["tool_call_id"]: m["content"] for m in run.second_request() if m["role"] == "tool"}
    unsent = list(run.shop.attempts)
    for made, asked in zip(run.first.calls, run.asked, strict=True):
        runs = [each for each in unsent if _key(each.tool, each.arguments) == _key(*asked)]
        if not runs:
            require(False, f"{run.given}\nNo tool ran for {made.id!r}, which was {show(asked)}.")
        value = parsed(text_of(sent[made.id]))
        own = [each for each in runs if same(value, each.result)]
        if not own:
            require(
                False,
                f"{run.given}\nThe result for {made.id!r} was {show(sent[made.id])}.\n"
                f"It should be the JSON text of {show(runs[0].result)}, whole.",
            )
        unsent.remove(own[0])


@exercise.rule("The second reply is the answer")
def answer(bot: Any, rng: Random) -> None:
    run = _Round(bot, rng, 3, speaks=True, is_awkward=True)
    run.outcome.returned()
    run.outcome.equals(run.answer, "That is the text of the model's second reply.")


@exercise.rule("Every request offers the tools", cases=[1, 3])
def offers_tools(bot: Any, rng: Random, count: int) -> None:
    run = _Round(bot, rng, count)
    run.second_request()
    run.require_tools()
