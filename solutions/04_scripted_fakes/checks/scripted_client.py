import copy
import re
from collections.abc import Callable
from random import Random
from types import SimpleNamespace
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, draw, require, same, show, word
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
    return [_reply(f"Order {draw.order_id(rng)} has shipped.") for _ in range(count)]


def _reply(text: str) -> SimpleNamespace:
    message = SimpleNamespace(role="assistant", content=text, tool_calls=None)
    return SimpleNamespace(choices=[SimpleNamespace(message=message, finish_reason="stop")])


def _request(rng: Random, **more: object) -> JsonObject:
    return {"model": "simulated", "messages": [user(f"Do you sell the {word(rng)}?")], **more}


def _varied_requests(rng: Random) -> list[JsonObject]:
    """Give requests with few keywords and with many. Some are alike."""
    plain = _request(rng)
    return [
        plain,
        _request(rng, tools=[], tool_choice=None, temperature=0, store=False, user=""),
        plain,
        plain,
        {"messages": []},
        {"model": "Simulated"},
        {},
        _request(rng, stream=True, n=2, timeout=0.1 + 0.2, stop=("END", "STOP", "END")),
        _request(rng, extra_headers={"X-Shop": "North"}, extra_body={"sizes": {42: 1}}),
        {"messages": [user(draw.awkward_text(rng))] * 2, word(rng): 1, "_draft": True, "topK": 1},
    ]


def _contents(value: object) -> object:
    """Spell out each object's attributes, since the class of its copy is left open."""
    if isinstance(value, dict):
        return {key: _contents(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_contents(item) for item in value]
    if isinstance(value, tuple):
        return tuple(map(_contents, value))
    return ("object", _contents(vars(value))) if hasattr(value, "__dict__") else value


class _Client:
    def __init__(self, scripted_client: Any, replies: list[SimpleNamespace]) -> None:
        self.given = f"We made a client from a script of length {len(replies)}."
        self.client = attempt(self.given, scripted_client, replies).returned()
        self.sent = 0

    def send(self, request: JsonObject) -> Outcome:
        self.sent += 1
        given = (
            f"{self.given} Request {self.sent} went to client.chat.completions.create, "
            f"with the keywords {list(request)}."
        )
        return attempt(given, lambda: self.client.chat.completions.create(**request))

    def must_hold(self, expected: list[JsonObject], event: str, advice: str) -> None:
        given = f"{self.given} {event}"
        records = attempt(given, lambda: self.client.requests).returned()
        if not isinstance(records, list):
            require(False, f"{given}\nclient.requests is {show(records)}, not a list.")
        require(
            len(records) == len(expected),
            f"{given}\nclient.requests has length {len(records)}, not {len(expected)}.\n{advice}",
        )
        for position, (record, wanted) in enumerate(zip(records, expected, strict=True)):
            if not same(_contents(record), _contents(wanted)):
                require(
                    False,
                    f"{given}\nclient.requests[{position}] is {show(record)},\n"
                    f"and should be {show(wanted)}.\n{advice}",
                )


@exercise.rule("Replies come in order", part="replies")
def in_order(scripted_client: Any, rng: Random) -> None:
    requests = _varied_requests(rng) * 3
    first, second, *others = _replies(rng, len(requests) - 2)
    script = [first, second, second, *others, first]
    client = _Client(scripted_client, copy.deepcopy(script))
    for request, reply in zip(requests, script, strict=True):
        client.send(copy.deepcopy(request)).equals(
            reply, "Does each request move on by exactly one reply, whatever its keywords?"
        )


@exercise.rule("Running out is a clear error", part="replies", cases=[2, 1, 0])
def runs_out(scripted_client: Any, rng: Random, count: int) -> None:
    client = _Client(scripted_client, _replies(rng, count))
    for _ in range(count):
        client.send(_request(rng)).returned()
    for request in _varied_requests(rng):
        outcome = client.send(request)
        text = str(outcome.raised(AssertionError, "No reply was left for that request."))
        require(
            # The end of "transcript" or the middle of "description" is not the word.
            re.search("(?<![a-z])script|Script|SCRIPT", text),
            f'{outcome.given}\nYour message, {show(text)}, does not hold the word "script".',
        )


@exercise.rule("The script is left as it was", part="replies")
def script_unchanged(scripted_client: Any, rng: Random) -> None:
    script = _replies(rng, 3)
    before = copy.deepcopy(script)
    advice = "Several clients were made from one list. Do they share their place in it?"

    def require_unchanged(event: str) -> None:
        require(
            same(script, before),
            f"We made a client from a script of length 3. After {event}, the script had changed "
            f"to {show(script)}.\nDo you change the list that you were given, or its replies?",
        )

    clients = [_Client(scripted_client, script) for _ in range(2)]
    for reply in before:
        for client in clients:
            client.send(_request(rng)).equals(reply, advice)
            require_unchanged("a request")
        _Client(scripted_client, script).send(_request(rng)).equals(before[0], advice)
    clients[0].send(_request(rng))
    require_unchanged("one request too many")


@exercise.rule("Every request is recorded", part="requests")
def recorded(scripted_client: Any, rng: Random) -> None:
    sent = _varied_requests(rng) * 3
    script = _replies(rng, len(sent) - 3)
    client, other = (_Client(scripted_client, list(script)) for _ in range(2))
    client.must_hold([], "We sent nothing.", "Is the list shared between clients?")
    for count, request in enumerate(sent, start=1):
        outcome = client.send(copy.deepcopy(request))
        advice = "Do you record before you raise, every time?"
        if count <= len(script):
            outcome.returned()
            advice = "Do you keep every request, with every keyword as it came?"
        client.must_hold(sent[:count], f"We sent request {count}.", advice)
    other.must_hold([], "We sent requests only to another client.", "Do they share one list?")
    _Client(scripted_client, script)
    client.must_hold(sent, "We used it, then made another.", "Do they share one list?")


@exercise.rule("Each record is a copy", part="requests")
def copies(scripted_client: Any, rng: Random) -> None:
    from openai.types.chat import ChatCompletionMessage

    function, tool = SimpleNamespace(name="find_stock"), {"name": "find_stock"}
    said = SimpleNamespace(role="assistant", tool_calls=[SimpleNamespace(function=function)])
    from_sdk = ChatCompletionMessage(role="assistant", content="Anything else?")
    sizes, label = [42], {"to": "Leeds"}
    deep: JsonObject = {"sizes": sizes}
    for _ in range(12):
        deep = {"box": [deep]}
    messages: list[Any] = [user("Do you sell laces?"), said, from_sdk]
    request = _request(rng, messages=messages, tools=[{"function": tool}])
    request |= {"extra_body": deep, "labels": (label,)}
    changes: dict[str, Callable[[], None]] = {
        "added to our list of messages": lambda: messages.append(user("And polish?")),
        "edited a message": lambda: messages[0].update(content="Do you sell insoles?"),
        "edited a message object": lambda: setattr(said, "content", "One moment."),
        "renamed a call inside a message object": lambda: setattr(function, "name", "list_stock"),
        "edited one of the SDK's message objects": lambda: setattr(from_sdk, "content", "Bye."),
        "renamed a tool": lambda: tool.update(name="list_stock"),
        "changed a dict inside a tuple": lambda: label.update(to="York"),
        "added to a list deep inside extra_body": lambda: sizes.append(43),
    }
    # With an empty script, each request is one too many, and must be copied all the same.
    clients = [_Client(scripted_client, _replies(rng, count)) for count in (len(changes), 0)]
    sent = []
    for event, change in changes.items():
        sent.append(copy.deepcopy(request))
        clients[0].send(request).returned("Can your way of copying deal with objects?")
        clients[1].send(request)
        change()
        for client in clients:
            advice = "Is each record a new copy, and how deep does it go?"
            client.must_hold(sent, f"We sent request {len(sent)}, then {event}.", advice)
