from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, require, show, word
from dispatchlab.shop import Shop
from dispatchlab.sim import Replay, Simulator

from ._bench import look_up, order_number, workflow_of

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
    """One look-up, whose result has two private fields."""

    def __init__(self, rng: Random, *, leak: str = "") -> None:
        order_id, self.email, self.card = order_number(rng), f"{word(rng)}@example.com", word(rng)
        self.fields = [f"email_{word(rng)}", f"card_{word(rng)}"]
        self.result = {self.fields[0]: self.email, self.fields[1]: self.card, "item": word(rng)}
        self.secrets = [self.email, word(rng), self.card]
        told = {leak: f" My password is {self.secrets[1]}."}
        self.question = f"Where is order {order_id}?" + told.get("question", "")
        self.result["item"] += told.get("result", "")
        content = "Found: {{tool.result}}" + told.get("last reply", "")
        self.provider = Simulator.from_fixtures(workflow_of("status", look_up(order_id), content))

        def look_up_order(order_id: str) -> object:
            return self.result

        self.registry = {"look_up_order": Shop().logged(look_up_order)}
        self.given = (
            f"The question was {self.question!r}, and the tool returned {self.result}.\n"
            f"fields was {self.fields}, and secrets was {self.secrets}."
        )
        self.given += f"\nThe {leak} held one of the secrets, in no named field." if leak else ""

    def run(self, answer: Any, secrets: list[str]) -> Outcome:
        given = self.given if secrets else self.given.replace(str(self.secrets), "[]")
        arguments = self.provider, self.question, self.registry, list(self.fields), list(secrets)
        return attempt(given, answer, *arguments)

    def record(self, answer: Any, secrets: list[str]) -> dict[str, Any]:
        outcome = self.run(answer, secrets)
        recording = outcome.returned("Once the fields are redacted, no secret is left.")
        require(
            isinstance(recording, dict),
            f"{outcome.given}\nYou returned {show(recording)}, not the recorder's to_dict().",
        )
        return dict(recording)

    def replay(self, recording: dict[str, Any]) -> None:
        tape = Replay(recording)
        agent.run_loop(tape.openai(), [{"role": "user", "content": self.question}], self.registry)
        tape.assert_finished()


@exercise.rule("The recording replays")
def replays(answer: Any, rng: Random) -> None:
    scene = _Scene(rng)
    recording = scene.record(answer, scene.secrets)
    requests = len(scene.provider.journal)
    require(
        requests == 2,
        f"{scene.given}\nThe provider got {requests} requests, and this conversation takes 2.\n"
        "Do you run the loop exactly once?",
    )
    attempt(f"{scene.given}\nWe replayed your recording.", scene.replay, recording).returned(
        "Does the client go through the recorder, with the question as its only opening "
        "message? Is to_dict() taken after the run?"
    )


@exercise.rule("The named fields are redacted")
def redacted(answer: Any, rng: Random) -> None:
    scene = _Scene(rng)
    text = repr(scene.record(answer, []))
    for value in (scene.email, scene.card):
        require(
            value not in text,
            f"The tool returned {scene.result}, and fields was {scene.fields}.\n"
            f"Your recording still holds {value!r}. Does the Recorder get all of the fields?",
        )
    require(
        scene.result["item"] in text,
        f"The tool returned {scene.result}, and fields was {scene.fields}.\n"
        "The item is missing from your recording, so a replay could not notice it change.",
    )


@exercise.rule("A leak is refused", cases=["question", "result", "last reply"])
def leak(answer: Any, rng: Random, where: str) -> None:
    scene = _Scene(rng, leak=where)
    scene.run(answer, scene.secrets).raised(
        ValueError, "Do you search all of the recording, for each secret?"
    )


@exercise.rule("The error gives nothing away")
def discreet(answer: Any, rng: Random) -> None:
    scene = _Scene(rng, leak="question")
    message = str(scene.run(answer, scene.secrets).raised(ValueError))
    require(
        not any(secret in message for secret in scene.secrets),
        f"{scene.given}\nYour error said {show(message)}, which would put a secret in the log.",
    )
