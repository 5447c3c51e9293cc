from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.shop import Shop
from dispatchlab.sim import Reply, Simulator, call
from dispatchlab.transcript import JsonObject, calls_in, text_of

from ._conversation import parsed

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


class _Round:
    """One run of the bot, on tools whose names and values are made up."""

    def __init__(self, bot: Any, rng: Random, count: int, *, speaks: bool = False) -> None:
        self.shop, self.question, self.answer = Shop(), f"{word(rng)}?", f"{word(rng)}."
        stock = word(rng)

        def find(item: str, size: int = 40) -> JsonObject:
            return {"ok": True, "item": item, "size": size, "stock": stock, "note": None}

        def reserve(item: str, size: int = 40) -> JsonObject:
            return {"ok": False, "message": f"No {item} in {size} at {stock}."}

        self.registry = {tool.__name__: self.shop.logged(tool) for tool in (find, reserve)}
        self.asked: list[tuple[Any, JsonObject]] = [
            (tool, {"size": rng.randint(35, 39), "item": word(rng)})
            for tool in (find, reserve, find)[:count]
        ]
        calls = [call(t.__name__, keywords, id=f"call_{word(rng)}") for t, keywords in self.asked]
        self.first = Reply(f"{word(rng)}..." if speaks else "", calls)
        self.sim = Simulator([self.first, self.answer] if calls else [self.answer])
        listed = ", ".join(f"{c.name} {c.arguments}" for c in calls)
        self.given = (
            f"The model {'said a few words and ' * speaks}called {listed}."
            if calls
            else f"The model answered {self.answer!r} at once, with no calls."
        )
        self.outcome = attempt(self.given, bot, self.sim.openai(), self.registry, self.question)

    def second_request(self) -> list[JsonObject]:
        """Its messages, less any system prompt."""
        self.outcome.returned()
        count = len(self.sim.requests)
        require(count == 2, f"{self.given}\nThe number of requests was {count}, not 2.")
        entry = self.sim.journal[1]
        require(entry.status == 200, f"{self.given}\nRequest 2 was rejected: {entry.error}")
        return [m for m in entry.body["messages"] if m["role"] not in ("system", "developer")]


@exercise.rule("A reply with no calls is the answer")
def no_calls(bot: Any, rng: Random) -> None:
    run = _Round(bot, rng, 0)
    run.outcome.equals(run.answer, "What is the SDK's tool_calls when there are no calls?")
    count = len(run.sim.requests)
    require(count == 1, f"{run.given}\nYou made {count} requests, and one was enough.")


@exercise.rule("Each call runs once")
def runs_once(bot: Any, rng: Random) -> None:
    run = _Round(bot, rng, 3, speaks=True)
    ran = [(each.tool, each.arguments) for each in run.shop.attempts]
    wanted = [(tool.__name__, keywords) for tool, keywords in run.asked]
    if len(ran) != len(wanted) or not all(any(same(r, w) for r in ran) for w in wanted):
        run.outcome.returned("Where does the SDK keep a call's name and arguments, and as what?")
        require(
            False,
            f"{run.given}\nThe tools that ran were {show(ran)}.\n"
            "Does every call run once, with all of its arguments, even when there is text?",
        )


@exercise.rule("The second request holds the whole conversation")
def conversation(bot: Any, rng: Random) -> None:
    run = _Round(bot, rng, 2, speaks=True)
    messages = run.second_request()
    roles, wanted = [m["role"] for m in messages], ["user", "assistant", "tool", "tool"]
    require(roles == wanted, f"{run.given}\nRequest 2 had the roles {roles}, not {wanted}.")
    for message, text in zip(messages, (run.question, run.first.text), strict=False):
        require(
            text_of(message.get("content")) == text,
            f"{run.given}\nIn request 2, the {message['role']} message's content was "
            f"{show(message.get('content'))}, and should be {text!r}.",
        )
    sent, made = (
        [(c.id, c.name, parsed(c.arguments)) for c in calls]
        for calls in (calls_in(messages[1]), run.first.calls)
    )
    require(
        same(sent, made),
        f"{run.given}\nIn request 2, the model's calls had become {show(sent)}.\n"
        "Send its message back as it came.",
    )


@exercise.rule("Each result holds its own tool's value")
def values(bot: Any, rng: Random) -> None:
    run = _Round(bot, rng, 3)
    sent = {m["tool_call_id"]: m["content"] for m in run.second_request() if m["role"] == "tool"}
    for made, (tool, keywords) in zip(run.first.calls, run.asked, strict=True):
        require(made.id in sent, f"{run.given}\nRequest 2 held no result for {made.id}.")
        value = tool(**keywords)
        require(
            same(parsed(text_of(sent[made.id])), value),
            f"{run.given}\nThe result for {made.id} was {show(sent[made.id])}.\n"
            f"It should be the JSON text of {show(value)}.",
        )


@exercise.rule("The second reply is the answer")
def answer(bot: Any, rng: Random) -> None:
    run = _Round(bot, rng, 1, speaks=True)
    run.outcome.returned()
    run.outcome.equals(run.answer, "That is the text of the model's second reply.")


@exercise.rule("Every request offers the tools")
def offers_tools(bot: Any, rng: Random) -> None:
    run = _Round(bot, rng, 1)
    run.second_request()
    for number, request in enumerate(run.sim.requests, start=1):
        require(
            same(request.get("tools"), agent.tool_definitions(run.registry)),
            f"{run.given}\nThe tools of request {number} were {show(request.get('tools'))}.\n"
            "They should be agent.tool_definitions(registry).",
        )
