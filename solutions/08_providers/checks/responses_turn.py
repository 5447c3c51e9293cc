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
        "Build the list in two steps: first the reply's own items, then one output for each "
        "item whose type is 'function_call'.",
        "item.to_dict() gives an item just as it came. A call has two ids, and both run and the "
        "output want item.call_id.",
        "Before you add the outputs, pop from your list while it is not empty and its last item "
        "is reasoning. Test for 'incomplete' before anything runs.",
    ],
    why="Items are copied whole with `to_dict()`, which writes only the fields that the API sent. "
    "Reasoning is trimmed before the outputs are added, while it is still at the end of the "
    "list. A reply that ran out of tokens while reasoning leaves nothing to echo.",
    finished=[
        agent.ResponsesAdapter.read,
        agent.ResponsesAdapter.echo,
        agent.ResponsesAdapter.answer,
    ],
)

CALL, REASONING = "function_call", "reasoning"
_CUT = {"reason": "max_output_tokens"}
_REPLIES = [
    [CALL],
    [REASONING, CALL, CALL],
    [REASONING, "message", CALL, REASONING, CALL, CALL, "message"],
    [REASONING, "message"],
    [],
]


def _item(rng: Random, kind: str) -> JsonObject:
    text = {"type": "output_text", "text": word(rng), "annotations": []}
    asked = {"call_id": f"call_{word(rng)}", "name": word(rng), "status": "completed"}
    fields: dict[str, JsonObject] = {
        REASONING: {"summary": [], "encrypted_content": word(rng)},
        "message": {"role": "assistant", "status": "completed", "content": [text]},
        CALL: {**asked, "arguments": json.dumps(arguments(rng), separators=(",", ":"))},
    }
    prefix = {REASONING: "rs", "message": "msg", CALL: "fc"}[kind]
    return {"type": kind, "id": f"{prefix}_{word(rng)}", **fields[kind]}


class _Turn(Turn):
    def __init__(
        self, answer: Any, rng: Random, kinds: list[str], status: str = "completed"
    ) -> None:
        from openai.types.responses import Response

        self.items = [_item(rng, kind) for kind in kinds]
        asked = [item for item in self.items if item["type"] == CALL]
        texts = contents(rng, len(asked))
        if len(asked) > 2:
            asked[1]["arguments"], asked[2]["arguments"], texts[2] = '{"a":', "", ""
        body: JsonObject = {
            "id": "resp_1", "object": "response", "created_at": 0, "model": "simulated",
            "output": copy.deepcopy(self.items), "status": status,
            "incomplete_details": None if status == "completed" else _CUT,
            "parallel_tool_calls": True, "tool_choice": "auto", "tools": [],
        }  # fmt: skip
        calls = [agent.ToolCall(i["call_id"], i["name"], i["arguments"]) for i in asked]
        given = f"The response had the items {kinds}, and the status {status!r}."
        super().__init__(answer, Response.construct(**body), given, calls, texts)

    def must_echo(self, count: int, advice: str) -> None:
        got = [e for e in self.entries() if e.get("type") != "function_call_output"]
        kinds, wanted = ([item.get("type") for item in side] for side in (got, self.items[:count]))
        require(
            same(kinds, wanted),
            f"{self.given}\nYou echoed the items {show(kinds)}, not {wanted}.\n{advice}",
        )
        for item, original in zip(got, self.items, strict=False):
            require(
                same(item, original),
                f"{self.given}\nOne came as {original}.\nYou echoed it as {item}.\n"
                "Do you rebuild it, or use model_dump(), which adds null fields?",
            )


@exercise.rule("Every call runs once, in order", cases=_REPLIES)
def runs_calls(answer: Any, rng: Random, kinds: list[str]) -> None:
    _Turn(answer, rng, kinds).must_run_each_call(any_spacing=False)


@exercise.rule("Every item goes back as it came", cases=_REPLIES)
def echoes(answer: Any, rng: Random, kinds: list[str]) -> None:
    _Turn(answer, rng, kinds).must_echo(len(kinds), "Echo every item, whatever its type.")


@exercise.rule("Each call gets one output", cases=[*_REPLIES[:3], [CALL, REASONING]])
def answers(answer: Any, rng: Random, kinds: list[str]) -> None:
    turn = _Turn(answer, rng, kinds)
    expected = [
        {"type": "function_call_output", "call_id": result.call_id, "output": result.content}
        for result in turn.results.values()
    ]
    entries = turn.entries()
    outputs = [entry for entry in entries if entry.get("type") == "function_call_output"]
    require(
        same(outputs, expected),
        f"{turn.given}\nYour function_call_output items are {show(outputs)}.\n"
        f"They should be {show(expected)}.",
    )
    require(
        same(entries[-len(expected) :], expected),
        f"{turn.given}\nYou returned {show([entry.get('type') for entry in entries])}.\n"
        "The outputs should come last, after all of the reply's items.",
    )


@exercise.rule(
    "Reasoning that led nowhere is dropped",
    cases=[([], 1), ([REASONING, "message"], 2), ([REASONING, CALL], 1)],
)
def trailing_reasoning(answer: Any, rng: Random, case: tuple[list[str], int]) -> None:
    kept, trailing = case
    turn = _Turn(answer, rng, kept + [REASONING] * trailing)
    turn.must_echo(len(kept), "Drop all of the reasoning at the end of the output, and no other.")


@exercise.rule("A cut-off call never runs", cases=_REPLIES[:3])
def cut_off(answer: Any, rng: Random, kinds: list[str]) -> None:
    _Turn(answer, rng, kinds, "incomplete").must_refuse_as_cut_off()
    _Turn(answer, rng, ["message"], "incomplete").must_echo(1, "Cut-off text goes back as usual.")
    _Turn(answer, rng, [REASONING], "incomplete").outcome.returned("There was no call to cut off.")
