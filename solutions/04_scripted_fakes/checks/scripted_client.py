import copy
from collections.abc import Callable
from random import Random
from types import SimpleNamespace
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word
from dispatchlab.transcript import JsonObject

from ._conversation import user

exercise = Exercise(
    hints=[
        "Inside scripted_client, make an empty list for the requests and define "
        "create(**request). Then wrap create in three namespaces: completions, chat, the client.",
        "In create, record first, with copy.deepcopy. Only then see whether a reply is left.",
        "The number of requests so far tells you which reply is due, so nothing has to be taken "
        "out of the list. Give the client the same list of requests that create appends to.",
    ],
    why="The request is recorded before anything can fail, since the one too many is the one "
    "that you will want to read. Counting the records finds the next reply without changing the "
    "script. Both live inside the function, so no two clients share anything.",
)


def _replies(rng: Random, count: int) -> list[SimpleNamespace]:
    return [SimpleNamespace(id=word(rng)) for _ in range(count)]


def _request(rng: Random, **more: object) -> JsonObject:
    return {"model": word(rng), "messages": [user(word(rng))], **more}


class _Client:
    def __init__(self, scripted_client: Any, replies: list[SimpleNamespace]) -> None:
        self.given = f"We made a client from a script of length {len(replies)}."
        self.client = attempt(self.given, scripted_client, replies).returned()
        self.sent = 0

    def send(self, request: JsonObject) -> Outcome:
        self.sent += 1
        given = f"{self.given} Request {self.sent} went to client.chat.completions.create."
        return attempt(given, lambda: self.client.chat.completions.create(**request))

    def must_hold(self, expected: list[JsonObject], event: str, advice: str) -> None:
        given = f"{self.given} {event}"
        records = attempt(given, lambda: self.client.requests).returned()
        require(isinstance(records, list), f"{given}\nIts requests is {show(records)}, not a list.")
        require(
            len(records) == len(expected),
            f"{given}\nclient.requests has length {len(records)}, not {len(expected)}.\n{advice}",
        )
        for position, (record, wanted) in enumerate(zip(records, expected, strict=True)):
            require(
                same(record, wanted),
                f"{given}\nclient.requests[{position}] is {show(record)},\n"
                f"and should be {show(wanted)}.\n{advice}",
            )


@exercise.rule("Replies come in order", part="replies")
def in_order(scripted_client: Any, rng: Random) -> None:
    first, *others = _replies(rng, rng.randint(3, 5))
    script = [first, first, *others]
    client, request = _Client(scripted_client, list(script)), _request(rng, tools=[])
    for reply in script:
        client.send(request).equals(reply, "Does each request move on by exactly one reply?")


@exercise.rule("Running out is a clear error", part="replies", cases=[2, 0])
def runs_out(scripted_client: Any, rng: Random, count: int) -> None:
    client = _Client(scripted_client, _replies(rng, count))
    for _ in range(count):
        client.send(_request(rng)).returned()
    for _ in range(2):
        outcome = client.send(_request(rng))
        text = str(outcome.raised(AssertionError, "No reply was left for that request."))
        require(
            "script" in text.lower(),
            f'{outcome.given}\nYour message, {text!r}, does not hold the word "script".',
        )


@exercise.rule("The script is left as it was", part="replies")
def script_unchanged(scripted_client: Any, rng: Random) -> None:
    script = _replies(rng, 3)
    before = list(script)
    clients = [_Client(scripted_client, script) for _ in range(2)]
    for reply in before[:2]:
        for client in clients:
            client.send(_request(rng)).equals(
                reply, "Two clients were made from one list. Do they share their place in it?"
            )
            require(
                same(script, before),
                f"{client.given}\nAfter a request, our list had changed to {show(script)}.\n"
                "Do you pop from the list that you were given?",
            )


@exercise.rule("Every request is recorded", part="requests")
def recorded(scripted_client: Any, rng: Random) -> None:
    client, other = (_Client(scripted_client, _replies(rng, 2)) for _ in range(2))
    client.must_hold([], "We sent nothing.", "Is the list shared between clients?")
    sent = [_request(rng), _request(rng, tools=[], **{word(rng): None}), _request(rng)]
    for count, request in enumerate(sent[:2], start=1):
        client.send(copy.deepcopy(request)).returned()
        client.must_hold(sent[:count], f"We sent request {count}.", "Do you keep every keyword?")
    client.send(copy.deepcopy(sent[2]))
    client.must_hold(sent, "We sent 3 requests.", "Do you record before you raise?")
    other.must_hold([], "We sent requests only to another client.", "Do they share one list?")


@exercise.rule("Each record is a copy", part="requests", cases=["list", "dict", "object", "tools"])
def copies(scripted_client: Any, rng: Random, place: str) -> None:
    messages: list[Any] = [user(word(rng))]
    said, tool = SimpleNamespace(role="assistant", content=word(rng)), {"name": word(rng)}
    if place == "object":
        messages.append(said)
    request = _request(rng, messages=messages, tools=[{"function": tool}])
    before = copy.deepcopy(request)
    client = _Client(scripted_client, _replies(rng, 1))
    client.send(request).returned("Can your way of copying deal with an object in the messages?")
    changes: dict[str, tuple[str, Callable[[], None]]] = {
        "list": ("added to our list of messages", lambda: messages.append(user("later"))),
        "dict": ("edited a message", lambda: messages[0].update(content="later")),
        "object": ("edited a message object", lambda: setattr(said, "content", "later")),
        "tools": ("renamed a tool", lambda: tool.update(name="later")),
    }
    event, change = changes[place]
    change()
    client.must_hold([before], f"We sent a request, then {event}.", "How deep is your copy?")
