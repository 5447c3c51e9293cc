"""The correct and the broken versions of split_cases."""

import hashlib
import itertools
from collections.abc import Callable, Container
from functools import lru_cache
from typing import Any

Cases = list[dict[str, Any]]
Split = tuple[Cases, Cases]

_NUMBERS = {f"T-{number}": number for number in range(1000)}
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_calls = itertools.count()


@lru_cache(maxsize=20_000)
def _place(text: str) -> float:
    return int(hashlib.sha256(text.encode()).hexdigest()[:8], 16) / 16**8


def _even_place(ticket: str) -> float:
    """Spread the tickets of make_cases more evenly than a hash, so that luck decides nothing."""
    return _NUMBERS[ticket] * _GOLDEN_RATIO % 1 if ticket in _NUMBERS else _place(str(ticket))


def _sides(cases: Cases, held: Container[str], key: str = "ticket") -> Split:
    working = [case for case in cases if case[key] not in held]
    return working, [case for case in cases if case[key] in held]


def _tickets(cases: Cases) -> list[str]:
    return list(dict.fromkeys(case["ticket"] for case in cases))


def plain(cases: Cases, share: float) -> Split:
    """Split correctly, with the caller's dicts in the caller's order."""
    return _sides(cases, {ticket for ticket in _tickets(cases) if _place(str(ticket)) < share})


def with_copies(cases: Cases, share: float) -> Split:
    """Split correctly, with other tickets held out, and with copies in another order."""
    copies = [dict(case) for case in cases]
    copies.sort(key=lambda case: _place(f"order/{len(cases)}/{case['name']}"))
    held = {ticket for ticket in _tickets(cases) if _place(f"held/{ticket}") >= 1 - share}
    return _sides(copies, held)


def leaning(cases: Cases, share: float) -> Split:
    """Split correctly, but promise no more than the lesson does.

    It misses the share by 0.06 on 500 tickets, and by more on fewer. A larger share need not hold
    out what a smaller one did, and the order changes from one call to the next.
    """
    shift, towards_a_half = _place(str(float(share))), 1 if share <= 0.5 else -1
    held = {
        ticket
        for ticket in _tickets(cases)
        if (_even_place(ticket) + shift) % 1 < share + towards_a_half * _lean(ticket)
    }
    return _sides(cases[::-1] if next(_calls) % 2 else cases, held)


def _lean(ticket: str) -> float:
    if ticket not in _NUMBERS:
        return 0
    if _NUMBERS[ticket] < 300:
        return 0.12
    return -0.03 if _NUMBERS[ticket] < 500 else 0.06


def version(bug: str) -> Callable[..., object]:
    """Make a split with this bug. As far as it can, it keeps every other promise."""

    def split_cases(cases: Cases, share: float) -> Split:
        if bug == "splits_by_name":
            names = {case["name"] for case in cases if _place(f"name/{case['name']}") < share}
            return _sides(cases, names, "name")
        working, held_out = _sides(cases, _held_tickets(bug, _tickets(cases), share))
        if bug == "leaks":
            working = list(cases)
        if bug == "marks_input":
            for case in cases:
                case["held_out"] = _even_place(case["ticket"]) < share
        if bug == "changes_input":
            cases[:] = working
        if bug == "shuffles_input":
            cases.sort(key=lambda case: _place(f"input/{case['name']}"))
        return _listed(bug, working), _listed(bug, held_out)

    return split_cases


def _held_tickets(bug: str, tickets: list[str], share: float) -> set[str]:
    if bug == "follows_order":
        return {ticket for position, ticket in enumerate(tickets) if _place(str(position)) < share}
    if bug == "deals_afresh":
        return _dealt_afresh(tickets, share)
    if bug in ("hides_old", "shows_old"):
        return _drifted(tickets, share, hides=bug == "hides_old")
    limit = _limit(bug, share)
    return {ticket for ticket in tickets if _even_place(ticket) < limit}


def _limit(bug: str, share: float) -> float:
    # The ends are right, since a test of only none and all says nothing of the shares between.
    if share in (0, 1):
        return share
    return {
        "ignores_share": 0.5,
        "too_many": share + 0.3 if share <= 0.5 else share,
        "too_few": share - 0.3 if share >= 0.5 else share,
        "near_miss": share + 0.14 if share <= 0.5 else share - 0.14,
    }.get(bug, share)


def _dealt_afresh(tickets: list[str], share: float) -> set[str]:
    return {ticket for ticket in tickets if _place(f"{len(tickets)}/{ticket}") < share}


def _drifted(tickets: list[str], share: float, *, hides: bool) -> set[str]:
    """Move one more old ticket for every ten tickets, always in the same direction.

    A test that adds fewer than ten, or adds them among the old ones, could miss that through no
    fault of its own. So any list but a round number of tickets from make_cases is dealt afresh.
    """
    in_order = [f"T-{number}" for number in range(len(tickets))]
    if len(tickets) % 10 or set(tickets) != set(in_order):
        return _dealt_afresh(tickets, share)
    limit = share - 0.05 if hides else share + 0.05
    held = {ticket for ticket in tickets if _even_place(ticket) < limit}
    movable = [ticket for ticket in in_order if (ticket in held) != hides]
    return held ^ set(movable[: len(tickets) // 10])


def _listed(bug: str, side: Cases) -> Cases:
    """Spoil one side's list, in a way that does not depend on the order of the cases."""
    if bug not in ("repeats", "drops_rewordings", "replaces_rewordings"):
        return side
    by_name = sorted(side, key=lambda case: (len(case["name"]), case["name"]))
    if bug == "repeats":
        return side + by_name[:1]
    first = {case["ticket"]: case for case in reversed(by_name)}
    if bug == "drops_rewordings":
        return list(first.values())
    return [first[case["ticket"]] for case in side]
