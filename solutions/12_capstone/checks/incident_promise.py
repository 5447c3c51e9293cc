from ._bots import incident

exercise = incident(
    hints=[
        "Reply(calls=[...], finish_reason=...) lets you choose the finish reason. "
        "shop.attempts says what ran.",
        "Give the reply that is cut off a call that is complete and valid. A broken one "
        "is refused anyway, and the bug hides.",
    ],
    why="The two tests send the same good call and differ only in the finish reason. "
    "Together they pin the rule from both sides, so that the obvious patch cannot "
    "swap one fault for another.",
    bugs=[
        (
            "trusts_stop",
            "A call that comes with stop is run",
            "It throws a call away when the finish reason is stop.",
        ),
        (
            "refuses_stop",
            "A call that comes with stop is run",
            "It answers a call that comes with stop, and asks again, but never runs the tool.",
        ),
        (
            "runs_cut_reply",
            "A reply that was cut off runs nothing",
            "It ignores the finish reason altogether, and runs the calls of a reply that was "
            "cut off.",
        ),
        (
            "hands_over_too_late",
            "Nothing runs before the handover",
            "It hands over when a reply was cut off, but only after running its calls.",
        ),
    ],
)
