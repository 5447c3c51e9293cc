from dataclasses import replace
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent import ToolCall
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.shop import Shop

from ._evidence import (
    all_tools,
    content_of,
    listed,
    must_carry,
    must_fail,
    must_have_run,
    new_call,
    new_draft,
)

exercise = Exercise(
    hints=[
        "The broken class throws away what start learned. Keep each tool message on self, in a "
        "dict under its call's id, and make that dict in __init__.",
        "In resume, go through self.calls and skip every call that already has a result. Store "
        "refusals as well, and a second resume has nothing left to do.",
        "`tool_call in approved` compares the id, the name and the arguments. Build the returned "
        "list from self.calls, since the dict is in the order in which things ran.",
    ],
    why="One fact drives everything: a call that has a result is finished. That covers the "
    "sibling, the double click and the change of mind, with no flag for any of them. The loop is "
    "over the calls that the model made, so nothing that arrives in `approved` can add to them.",
    finished=[agent.Agent.resume],
)


class _Scene:
    """A turn in which free and guarded calls alternate."""

    def __init__(self, turn_class: Any, rng: Random, *, any_guarded: bool = True) -> None:
        self.shop = Shop()
        amount = rng.randrange(100, 9000)
        charge = new_call(rng, "charge_card", order_id="1044", amount_cents=amount)
        cancel = new_call(rng, "cancel_order", order_id="1043")
        draft, search = new_draft(rng), new_call(rng, "search_tickets", query=word(rng))
        self.free, self.waiting = [draft, search], [charge, cancel]
        self.calls = [charge, draft, cancel, search]
        guarded = {"cancel_order", "charge_card"}
        if not any_guarded:
            self.free, self.waiting, guarded = self.calls, [], set()
        self.given = f"guarded held {sorted(guarded)}, and the calls were:{listed(self.calls)}"
        made = attempt(self.given, turn_class, list(self.calls), all_tools(self.shop), guarded)
        self.turn = made.returned()
        self.given += "\nWe called start()."
        self.started = attempt(self.given, lambda: self.turn.start()).returned()

    def resume(self, approved: list[ToolCall]) -> dict[ToolCall, Any]:
        self.given += f"\nThen we called resume, approving:{listed(approved)}"
        copies = [replace(call) for call in approved]
        messages = attempt(self.given, lambda: self.turn.resume(copies)).returned()
        require(
            isinstance(messages, list | tuple) and len(messages) == len(self.calls),
            f"{self.given}\nIt returned {show(messages)}, not one tool message for each call.",
        )
        results = dict(zip(self.calls, messages, strict=True))
        for call, message in results.items():
            content_of(message, call, f"{self.given}\nResults go in the order of the calls.")
        return results

    def value_of(self, call: ToolCall) -> object:
        return next(a.result for a in self.shop.attempts if a.tool == call.name)


@exercise.rule("start runs the unguarded calls", part="turn")
def starts(turn_class: Any, rng: Random) -> None:
    for any_guarded in (True, False):
        scene = _Scene(turn_class, rng, any_guarded=any_guarded)
        must_have_run(scene.shop, scene.free, scene.given)
        require(
            isinstance(scene.started, list | tuple) and same(list(scene.started), scene.waiting),
            f"{scene.given}\nIt returned {show(scene.started)}.\n"
            f"It should list the calls that wait:{listed(scene.waiting)}",
        )


@exercise.rule("A sibling never runs again", part="turn")
def sibling_once(turn_class: Any, rng: Random) -> None:
    for also_approved in (False, True):
        scene = _Scene(turn_class, rng)
        results = scene.resume(scene.calls if also_approved else scene.waiting)
        must_have_run(scene.shop, scene.calls, scene.given, "Does start keep its results?")
        for call in scene.free:
            must_carry(results[call], call, scene.value_of(call), scene.given)


@exercise.rule("resume answers every call, in order", part="turn")
def answers_all(turn_class: Any, rng: Random) -> None:
    _Scene(turn_class, rng, any_guarded=False).resume([])
    for chosen in ([], [0], [1], [1, 0]):
        scene = _Scene(turn_class, rng)
        approved = [scene.waiting[n] for n in chosen]
        scene.shop.attempts.clear()
        results = scene.resume(approved)
        scene.shop.attempts[:] = [
            a for a in scene.shop.attempts if a.tool in {call.name for call in scene.waiting}
        ]
        must_have_run(scene.shop, approved, f"{scene.given}\nWe looked at the guarded tools.")
        for call in scene.waiting:
            if call in approved:
                must_carry(results[call], call, scene.value_of(call), scene.given)
            else:
                must_fail(results[call], call, "permission_denied", scene.given)


@exercise.rule("Only the very call is approved", part="approvals")
def very_call(turn_class: Any, rng: Random) -> None:
    changes = [{"arguments": '{"order_id": "1044"}'}, {"id": word(rng)}, {"name": "look_up_order"}]
    for change in changes:
        scene = _Scene(turn_class, rng)
        cancel = scene.waiting[1]
        results = scene.resume([replace(cancel, **change)])
        advice = "That approval matches no call that waits. Do you compare whole calls?"
        must_have_run(scene.shop, scene.free, scene.given, advice)
        must_fail(results[cancel], cancel, "permission_denied", scene.given)
    for step in (1, -1):
        scene = _Scene(turn_class, rng)
        cancel = scene.waiting[1]
        scene.resume([cancel, replace(cancel, **changes[0])][::step])
        advice = "One entry is the very call. Does the altered one get in its way?"
        must_have_run(scene.shop, [*scene.free, cancel], scene.given, advice)


@exercise.rule("The first decision stands", part="approvals")
def decided_once(turn_class: Any, rng: Random) -> None:
    for chosen in ([0], [0, 1], []):
        scene = _Scene(turn_class, rng)
        charge = scene.waiting[0]
        first = {call: dict(message) for call, message in scene.resume([charge]).items()}
        second = scene.resume([scene.waiting[n] for n in chosen])
        advice = "Does resume keep its own results, refusals included?"
        must_have_run(scene.shop, [*scene.free, charge], scene.given, advice)
        for call in scene.calls:
            require(
                same(second[call], first[call]),
                f"{scene.given}\nThe result for {call.id} changed from {show(first[call])} to "
                f"{show(second[call])}.\n{advice}",
            )
