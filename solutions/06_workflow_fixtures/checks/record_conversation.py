from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, draw, require, same, show, word
from dispatchlab.shop import Shop
from dispatchlab.sim import Replay, Simulator, call
from dispatchlab.sim.redaction import redact
from dispatchlab.transcript import JsonObject

from ._bench import look_up, order_number
from ._direct import DirectClient

exercise = Exercise(
    hints=[
        "Make one Recorder around the provider, and run agent.run_loop once with "
        "client_for(recorder). Take to_dict() afterwards.",
        "A secret can be at any depth of the recording. json.dumps turns all of it into one "
        "string that you can search.",
        "Search after redaction, for each of the secrets, and write a message that does not say "
        "which one you found.",
    ],
    why="Redaction knows only the fields that it was told about, so the search is a second, "
    "independent guard. It reads the very data that would be saved. The error leaves the secret "
    "out, because errors end up in logs.",
)


class _Scene:
    """A conversation that is yet to be recorded, in which the model makes `rounds` look-ups.

    Attributes:
        result: What the tool returns. Its fields look private, and only some are named.
        secrets: Strings that are all gone, or were never there, once the fields are redacted.
    """

    def __init__(self, rng: Random, rounds: int = 1) -> None:
        self._shop, self._rounds = Shop(), rounds
        self.order_id = order_number(rng)
        address, card = f"{word(rng)}@example.com", f"4242 4242 {order_number(rng, '9{}')}"
        self.private: JsonObject = {"contact": address, "Card Number": card}
        self.result = self.private | {
            "item": word(rng),
            "email": "help@northstar.example",
            "phone": "555-0100",
            "contact_hours": "nine to five",
        }
        self.fields = list(self.private)
        self.secrets = [address, f"hunter{rng.randrange(100, 1000)}", card]
        self.question = f"Where is order {self.order_id}? I am {address}." if rounds else "Hello"
        self.reply, self.description = "That is all that I know.", "Get one order."
        self.parameter = "order_id"

    def run(self, answer: Any, context: str = "") -> Outcome:
        def look_up_order(order_id: str) -> object:
            return self.result

        def list_stock() -> None:
            pass

        list_stock.__doc__ = self.description
        schema = {"type": "object", "properties": {self.parameter: {"type": "string"}}}
        vars(list_stock)["input_schema"] = schema
        self.registry = {
            "look_up_order": self._shop.logged(look_up_order),
            "list_stock": list_stock,
        }
        self.provider = Simulator([*[call(*look_up(self.order_id))] * self._rounds, self.reply])
        self.given = f"The question was {show(self.question)}."
        self.given += f" The tool returned {show(self.result)}." if self._rounds else ""
        self.given += f"\nfields was {self.fields}, and secrets was {self.secrets}. {context}"
        arguments = self.question, dict(self.registry), list(self.fields), list(self.secrets)
        outcome = attempt(self.given.rstrip(), answer, self.provider, *arguments)
        if outcome.error is None or isinstance(outcome.error, ValueError):
            self._require_one_run_at_most()
        return outcome

    def _require_one_run_at_most(self) -> None:
        requests, runs = len(self.provider.journal), len(self._shop.attempts)
        require(
            requests <= self._rounds + 1 and runs <= self._rounds,
            f"{self.given}\nThere were {requests} requests and {runs} runs of the tool, and this "
            f"conversation takes {self._rounds + 1} and {self._rounds}.\n"
            "Do you run the loop exactly once?",
        )

    def record(self, answer: Any) -> JsonObject:
        recording = self.run(answer).returned(
            "Once the fields are redacted, none of the secrets is left, letter for letter."
        )
        require(
            isinstance(recording, dict),
            f"{self.given}\nYou returned {show(recording)}, not the recorder's to_dict().",
        )
        return dict(recording)

    def replay(self, recording: JsonObject) -> str:
        tape, messages = Replay(recording), [{"role": "user", "content": self.question}]
        reply = agent.run_loop(DirectClient(tape), messages, self.registry)
        tape.assert_finished()
        return reply


@exercise.rule("The recording replays")
def replays(answer: Any, rng: Random) -> None:
    scene = _Scene(rng, rounds=4)
    scene.question, scene.reply = draw.awkward_text(rng), draw.awkward_text(rng)
    item = scene.result["item"]
    scene.secrets += [item.upper(), f" {item}", f"{item}s", "555.0100", "five to nine"]
    recording = scene.record(answer)
    attempt(f"{scene.given}\nWe replayed your recording.", scene.replay, recording).equals(
        scene.reply,
        "Does the client go through the recorder, with the question as its only opening "
        "message? Is to_dict() taken after the run, and returned as it is?",
    )

    provider = Simulator(["Good morning.", "Goodbye."])
    for question in ("Hello", "That is all."):
        given = f"We recorded two conversations with one provider. This one was {question!r}."
        recorded = attempt(given, answer, provider, question, {}, [], []).returned()
        require(
            question in str(recorded),
            f"{given}\nIts question is not in the recording. Do you keep anything between calls?",
        )


@exercise.rule("The named fields are redacted", cases=[True, False])
def redacted(answer: Any, rng: Random, has_fields: bool) -> None:
    scene = _Scene(rng)
    scene.private |= {f"line_{number}": f"{number} Mill Lane" for number in range(1, 7)}
    scene.result |= scene.private
    scene.fields, scene.secrets = list(scene.private) if has_fields else [], []
    recording = scene.record(answer)
    text = repr(recording)
    for field, value in scene.result.items():
        said = f"{scene.given}\nThe result's {field!r} was {value!r}, and your recording"
        if field in scene.fields:
            require(value not in text, f"{said} still holds it. Does the Recorder get every field?")
        else:
            require(value in text, f"{said} has lost it. Only the named fields may be redacted.")
    sent = [{"request": request} for request in scene.provider.requests]
    expected = [exchange["request"] for exchange in redact(sent, scene.fields, set())]
    kept = attempt(scene.given, _requests_in, recording).returned("Return the recorder's dict.")
    require(
        same(kept, expected),
        f"{scene.given}\nYour recording's requests differ from those that were sent, in more than "
        "the named fields. Does the Recorder get exactly those fields?",
    )


def _requests_in(recording: JsonObject) -> list[object]:
    return [exchange["request"] for exchange in recording["exchanges"]]


@exercise.rule(
    "A leak is refused",
    cases=["question", "result", "last reply", "tool's description", "name of a parameter"],
)
def leak(answer: Any, rng: Random, place: str) -> None:
    scene = _Scene(rng, rounds=1 if place == "result" else 0)
    secret = scene.secrets[1]
    if place == "question":
        scene.question, scene.fields = f"My password is pw_{secret}x.", []
    elif place == "result":
        # So short a value is redacted in its own field only.
        secret = scene.result["contact"] = "Q7z"
        scene.result["item"] += f" for {secret}"
        scene.secrets = [secret]
    elif place == "last reply":
        secret = f"Pa$$ (W0rd)+ <{secret}>/*"
        scene.reply = f"{draw.awkward_text(rng)}It is {secret}"
        scene.secrets += [*(f"voucher-{number}" for number in range(9)), secret]
    elif place == "tool's description":
        scene.description = f"Logs in with {secret}."
        scene.secrets = [secret, *scene.secrets[::2]]
    else:
        scene.parameter = secret
    scene.run(answer, f"\n{secret!r} was in the {place}, outside any named field.").raised(
        ValueError, "Do you search all of the recording, for each secret as it is?"
    )


@exercise.rule("The error gives nothing away", cases=[1, 2])
def discreet(answer: Any, rng: Random, count: int) -> None:
    scene = _Scene(rng, rounds=0)
    scene.secrets.insert(2, "Q7z")
    scene.question = f"My password is {' or '.join(scene.secrets[1 : 1 + count])}."
    message = str(scene.run(answer).raised(ValueError))
    require(
        not any(secret in message for secret in scene.secrets),
        f"{scene.given}\nYour error said {show(message)}, which would put a secret in the log.",
    )
