import hashlib
from collections.abc import Callable
from typing import Any

from dispatchlab.checking import SuiteExercise, seeder

Cases = list[dict[str, Any]]


def _place(text: str) -> float:
    return int(hashlib.sha256(text.encode()).hexdigest()[:8], 16) / 16**8


def _version(bug: str = "") -> Callable[..., object]:
    def split_cases(cases: Cases, share: float) -> tuple[Cases, Cases]:
        limit = 0.5 if bug == "ignores_share" else share
        tickets = len({case["ticket"] for case in cases})
        working: Cases = []
        held_out: Cases = []
        positions: dict[str, int] = {}
        for case in cases:
            ticket = case["ticket"]
            if bug == "drops_rewordings" and ticket in positions:
                continue
            position = positions.setdefault(ticket, len(positions))
            key = {
                "splits_by_name": f"name/{case['name']}",
                "follows_order": position,
                "deals_afresh": f"{tickets}/{ticket}",
            }.get(bug, ticket)
            (held_out if _place(str(key)) < limit else working).append(case)
        if bug == "repeats":
            working, held_out = working + working[-1:], held_out + held_out[-1:]
        if bug == "marks_input":
            for case in cases:
                case["held_out"] = _place(case["ticket"]) < limit
        if bug == "changes_input":
            cases[:] = working
        return (list(cases) if bug == "leaks" else working), held_out

    return split_cases


def _with_copies(cases: Cases, share: float) -> tuple[Cases, Cases]:
    copies = [dict(case) for case in cases]
    copies.sort(key=lambda case: _place(f"order/{len(cases)}/{case['name']}"))
    tickets = {case["ticket"] for case in cases}
    held = {ticket for ticket in tickets if _place(f"held/{ticket}") >= 1 - share}
    working = [case for case in copies if case["ticket"] not in held]
    return working, [case for case in copies if case["ticket"] in held]


_bug = seeder(_version)


_ONE_SIDE = "Every case lands on exactly one side"

exercise = SuiteExercise(
    hints=[
        "You cannot know which cases will be held out, so compare one result with another, or "
        "with the input. A helper that turns a list of cases into sorted names saves typing.",
        "Use hundreds of tickets, or a broken split may come out right by luck. Two of the bugs "
        "show only when a ticket has more than one wording.",
        "Split a list, then the same list reversed, then one with more tickets, and compare the "
        "held-out names. Test a share that is far from a half. To see whether the input changed, "
        "compare it with a second list made in the same way.",
    ],
    why="No test names a case that should be held out, since that is not promised. Each states a "
    "relation between the input and the output, or between two outputs, and uses enough tickets "
    "that a broken split cannot keep it by luck.",
    subject="split_cases",
    correct=[_version(), _with_copies],
    bugs=[
        _bug("leaks", _ONE_SIDE, "It leaves the held-out cases among the working ones too."),
        _bug("repeats", _ONE_SIDE, "It lists the last case of each side twice."),
        _bug("drops_rewordings", _ONE_SIDE, "It keeps only the first case of each ticket."),
        _bug(
            "splits_by_name",
            "A ticket's cases stay together",
            "It picks a side for each case by its name, whatever its ticket.",
        ),
        _bug(
            "ignores_share",
            "About the share is held out",
            "It holds out about half, whatever the share.",
        ),
        _bug(
            "follows_order",
            "The order of the cases makes no difference",
            "It picks a side by where the ticket comes in the list.",
        ),
        _bug(
            "deals_afresh",
            "New cases move no old ones",
            "It picks all the sides afresh when the number of tickets changes.",
        ),
        _bug(
            "changes_input",
            "The input is left as it was",
            "It removes the held-out cases from the list that it was given.",
        ),
        _bug(
            "marks_input",
            "The input is left as it was",
            "It adds a key to each of the dicts that it was given.",
        ),
    ],
)
