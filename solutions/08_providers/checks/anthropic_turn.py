import copy
import json
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, require, same, show, word
from dispatchlab.transcript import JsonObject

from ._turns import Turn, arguments, contents

exercise = Exercise(
    hints=[
        "Start by listing the blocks of reply.content whose type is 'tool_use'. That list, and "
        "not the stop_reason, says whether there is anything to run.",
        "For each of them, call run(agent.ToolCall(block.id, block.name, json.dumps(block.input))) "
        "and add one tool_result block to a list. The assistant's content is just reply.content.",
        "Test for 'max_tokens' before the loop. After it, add each of the two messages only if "
        "its list of blocks is not empty.",
    ],
    why="The assistant's blocks are passed on without being read, so thinking, and any kind of "
    "block that is added later, survives. The stop_reason is asked one thing only: whether the "
    "reply was cut off. The last line deals with both kinds of empty message at once.",
    finished=[agent.MessagesAdapter.read, agent.MessagesAdapter.echo, agent.MessagesAdapter.answer],
)

CALL = "tool_use"
_WITH_CALLS = [
    [CALL],
    ["text", CALL, CALL],
    ["thinking", "redacted_thinking", CALL, "text", CALL, CALL],
]


def _block(rng: Random, kind: str) -> JsonObject:
    fields: dict[str, JsonObject] = {
        "text": {"text": word(rng)},
        "thinking": {"thinking": f" {word(rng)}\n", "signature": word(rng)},
        "redacted_thinking": {"data": word(rng)},
        CALL: {"id": f"toolu_{word(rng)}", "name": word(rng), "input": arguments(rng)},
    }
    return {"type": kind, **fields[kind]}


class _Turn(Turn):
    def __init__(
        self, answer: Any, rng: Random, kinds: list[str], stop: str = CALL, *, empty: bool = False
    ) -> None:
        from anthropic.types import Message

        self.blocks = [_block(rng, kind) for kind in kinds]
        asked = [block for block in self.blocks if block["type"] == CALL]
        if len(asked) > 2:
            asked[-1]["input"] = {}
        body: JsonObject = {
            "id": "msg_1", "type": "message", "role": "assistant", "model": "simulated",
            "content": copy.deepcopy(self.blocks), "stop_reason": stop,
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }  # fmt: skip
        calls = [agent.ToolCall(b["id"], b["name"], json.dumps(b["input"])) for b in asked]
        given = f"The reply had the blocks {kinds}, and the stop_reason {stop!r}."
        texts = [""] * len(calls) if empty else contents(rng, len(calls))
        super().__init__(answer, Message.construct(**body), given, calls, texts)

    def must_have_roles(self, roles: list[str], advice: str) -> None:
        got = [message.get("role") for message in self.entries()]
        require(
            same(got, roles),
            f"{self.given}\nYour messages have the roles {show(got)}, not {roles}.\n{advice}",
        )

    def blocks_of(self, position: int, role: str) -> list[JsonObject]:
        """Null fields are left out, since no rule here forbids them."""
        message = next(iter(self.entries()[position:]), {})
        content: Any = message.get("content")
        require(
            same(message, {"role": role, "content": content})
            and isinstance(content, list)
            and all(isinstance(block, dict) for block in content),
            f"{self.given}\nYour message {position + 1} is {show(message or None)}.\n"
            f"It should have just the role {role!r}, and a list of blocks as its content.",
        )
        return [{k: v for k, v in block.items() if v is not None} for block in content]

    def must_echo(self) -> None:
        got = self.blocks_of(0, "assistant")
        require(
            same(got, self.blocks),
            f"{self.given}\nYou echoed {show(got)}.\nThe reply held {show(self.blocks)}.\n"
            "Do you filter or rebuild the blocks?",
        )

    def must_answer(self) -> None:
        self.must_have_roles(["assistant", "user"], "All of the results share one user message.")
        blocks = self.blocks_of(1, "user")
        require(
            len(blocks) == len(self.calls),
            f"{self.given}\nYou sent {show(blocks)}.\nEach call needs exactly one block.",
        )
        for block, result in zip(blocks, self.results.values(), strict=True):
            sent = f"{self.given}\nrun returned {result}.\nIn its place you sent {show(block)}."
            content: Any = result.content
            if result.is_error and not content:
                content = block.get("content")
                require(
                    isinstance(content, str) and content.strip(),
                    f"{sent}\nThe API rejects an error with no content. Send some words.",
                )
            expected = {"type": "tool_result", "tool_use_id": result.call_id, "content": content}
            expected["is_error"] = result.is_error
            require(
                same({"is_error": False, **block}, expected),
                f"{sent}\nIt should be {show(expected)}.",
            )


@exercise.rule("Every call runs once, in order", part="calls", cases=_WITH_CALLS)
def runs_calls(answer: Any, rng: Random, kinds: list[str]) -> None:
    for stop in (CALL, "end_turn"):
        _Turn(answer, rng, kinds, stop).must_run_each_call(any_spacing=True)


@exercise.rule("The reply goes back whole", part="calls", cases=_WITH_CALLS)
def echoes(answer: Any, rng: Random, kinds: list[str]) -> None:
    _Turn(answer, rng, kinds).must_echo()


@exercise.rule("One user message holds the results", part="calls", cases=_WITH_CALLS)
def answers(answer: Any, rng: Random, kinds: list[str]) -> None:
    for stop in (CALL, "end_turn"):
        _Turn(answer, rng, kinds, stop).must_answer()


@exercise.rule("An error is never empty", part="faults")
def empty_error(answer: Any, rng: Random) -> None:
    _Turn(answer, rng, [CALL, CALL], empty=True).must_answer()


@exercise.rule("No message is empty", part="faults", cases=["end_turn", CALL, "max_tokens"])
def empty_message(answer: Any, rng: Random, stop: str) -> None:
    advice = "A message with no blocks would be rejected in a later request."
    _Turn(answer, rng, [], stop).must_have_roles([], advice)
    turn = _Turn(answer, rng, ["thinking", "text"], stop)
    turn.must_have_roles(["assistant"], "With no calls, only the reply goes back.")
    turn.must_echo()


@exercise.rule("A cut-off call never runs", part="faults", cases=_WITH_CALLS)
def cut_off(answer: Any, rng: Random, kinds: list[str]) -> None:
    _Turn(answer, rng, kinds, "max_tokens").must_refuse_as_cut_off()
    _Turn(answer, rng, ["text"], "max_tokens").must_echo()
