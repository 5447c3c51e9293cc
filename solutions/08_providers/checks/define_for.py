import copy
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.transcript import JsonObject

exercise = Exercise(
    hints=[
        "Write one branch for each API, and raise after the last. Each branch builds a new dict.",
        "{'a': 1, **schema} is a new dict with the keys of both. If both have a key, the later "
        "one wins, so put a default before the schema.",
        "For Messages, copy the schema before you pop 'parameters' from it. A copy also keeps "
        "'strict' when it is there.",
    ],
    why="Each branch carries over whatever keys the schema has, so `strict` needs no case of its "
    "own. None changes the schema, because the same one may be offered to another API next.",
    finished=[
        agent.ChatAdapter.define,
        agent.ResponsesAdapter.define,
        agent.MessagesAdapter.define,
    ],
)

_STRICTNESS = [{}, {"strict": True}, {"strict": False}]


def _schema(rng: Random, strictness: JsonObject) -> JsonObject:
    properties = {word(rng): {"type": "string"}, "parameters": {"type": "integer"}}
    parameters = {"type": "object", "properties": properties}
    return {"name": word(rng), "description": word(rng), "parameters": parameters, **strictness}


def _defines(define_for: Any, api: str, schema: JsonObject, expected: JsonObject) -> None:
    given = f"The API was {api!r}, and the schema had the keys {list(schema)}."
    advice = "Compare the keys at the top, and what became of 'strict'."
    attempt(given, define_for, api, copy.deepcopy(schema)).equals(expected, advice)


@exercise.rule("Chat nests the schema", cases=_STRICTNESS)
def chat(define_for: Any, rng: Random, strictness: JsonObject) -> None:
    schema = _schema(rng, strictness)
    _defines(define_for, "chat", schema, {"type": "function", "function": schema})


@exercise.rule("Responses is flat", cases=_STRICTNESS)
def responses(define_for: Any, rng: Random, strictness: JsonObject) -> None:
    schema = _schema(rng, strictness)
    added = {"type": "function", "strict": strictness.get("strict", False)}
    _defines(define_for, "responses", schema, schema | added)


@exercise.rule("Messages renames one key", cases=_STRICTNESS)
def messages(define_for: Any, rng: Random, strictness: JsonObject) -> None:
    schema = _schema(rng, strictness)
    expected = dict(schema)
    expected["input_schema"] = expected.pop("parameters")
    _defines(define_for, "messages", schema, expected)


@exercise.rule("An unknown API is refused")
def unknown_api(define_for: Any, rng: Random) -> None:
    for api in (word(rng), ""):
        attempt(f"The API was {api!r}.", define_for, api, _schema(rng, {})).raised(ValueError)


@exercise.rule("The schema is left as it was", cases=["chat", "responses", "messages"])
def unchanged(define_for: Any, rng: Random, api: str) -> None:
    schema = _schema(rng, {})
    before = copy.deepcopy(schema)
    attempt(f"The API was {api!r}.", define_for, api, schema).returned()
    require(
        same(schema, before),
        f"The API was {api!r}, and the schema was {show(before)}.\n"
        f"Afterwards it was {show(schema)}.\nDo you pop from it, or add to it?",
    )
