"""Turns of the model in which some calls are guarded and others are free."""

from dataclasses import replace
from random import Random

from dispatchlab.agent import ToolCall
from dispatchlab.checking import draw, word

from ._evidence import LIKE_CANCEL_ORDER, as_one_turn, new_call, new_charge, new_draft

# The registry has no close_account.
GUARDED = ("cancel_order", "charge_card", "close_account", "save_note")


def plain_turn(rng: Random) -> list[ToolCall]:
    """Make a charge, a draft, a cancellation and a search."""
    cancel = new_call(rng, "cancel_order", order_id="1043")
    search = new_call(rng, "search_tickets", query=word(rng))
    return as_one_turn(rng, [new_charge(rng), new_draft(rng), cancel, search])


def alike_turn(rng: Random) -> list[ToolCall]:
    """Make calls that differ in nothing but their ids."""
    draft, charge = new_draft(rng), new_charge(rng)
    return as_one_turn(rng, [draft, charge, draft, charge, charge])


def failing_turn(rng: Random) -> list[ToolCall]:
    """Make free and guarded calls that fail in each way, and then one of each that works."""
    slow = new_call(rng, "look_up_order", order_id="5000")
    calls = [
        slow,
        new_call(rng, "print_label"),
        new_call(rng, "create_refund_draft", ticket_id="T-101", amount_cents=20000, reason="Torn"),
        new_call(rng, draw.tool_name(rng)),
        replace(slow, arguments='{"order_id":'),
        replace(slow, name="cancel_order"),
        new_call(rng, "cancel_order", order_id="4000"),
        new_call(rng, "close_account"),
        replace(slow, name="cancel_order", arguments='{"order_id":'),
        new_charge(rng),
        new_call(rng, "look_up_order", order_id="1043"),
    ]
    return as_one_turn(rng, calls)


def awkward_turns(rng: Random) -> list[list[ToolCall]]:
    """Make the turns on which a class that is nearly right goes wrong."""
    text = draw.awkward_text(rng)
    odd = [new_call(rng, name, order_id="1044") for name in LIKE_CANCEL_ORDER]
    odd += [new_call(rng, "read_note", text=each) for each in ("", text)]
    odd += [new_call(rng, "save_note", text=text), ToolCall("", "save_note", "")]
    long = [new_call(rng, name, text=word(rng)) for name in ("save_note", "read_note") * 6]
    all_guarded = [new_call(rng, "cancel_order", order_id=each) for each in ("1044", "1043")]
    others = [as_one_turn(rng, calls) for calls in (all_guarded, odd, long)]
    return [alike_turn(rng), failing_turn(rng), *others]
