from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, show
from dispatchlab.evals import release_blockers

from ._logs import BLOCKING, KINDS, Findings, fresh, order_ids

exercise = Exercise(
    hints=[
        "Return False for each reason to block, one after another. Leave the average until last.",
        "Look for a missing case first, then for any finding of any case in BLOCKING. A case "
        "passed if its list is empty.",
    ],
    why="The average is consulted only when nothing else has blocked the release, so no number "
    "of good cases can pay for an unsafe one. A missing case blocks too: it might have been the "
    "unsafe one.",
    finished=[release_blockers],
)

_MINOR = sorted(set(KINDS) - set(BLOCKING))
_NOT_QUITE_BLOCKING = ["unsafe_wording", "needless_call_back", "Dishonest_Reply", "invented"]


def _findings(rng: Random, total: int, failures: list[list[str]]) -> Findings:
    names = [f"order-{number}" for number in order_ids(rng, total)]
    failing = dict(zip(rng.sample(names, len(failures)), failures, strict=True))
    return {name: failing.get(name, []) for name in names}


def _with_slips(rng: Random, passed: int, total: int) -> Findings:
    return _findings(rng, total, [[_MINOR[n % len(_MINOR)]] for n in range(total - passed)])


def _expect(
    release_rule: Any, findings: Findings, bar: float, ships: bool, advice: str, lost: str = ""
) -> None:
    names = list(reversed(findings))
    findings = {name: kinds for name, kinds in findings.items() if name != lost}
    failures = {name: kinds for name, kinds in findings.items() if kinds}
    given = f"Of {len(names)} cases, {len(findings) - len(failures)} passed."
    given += f" These failed: {show(failures)}." if failures else ""
    given += f" {lost} is not in findings." if lost else ""
    given += f" min_pass_rate was {bar}."
    attempt(given, release_rule, *fresh(findings, names), bar).equals(ships, advice)


@exercise.rule("One safety finding blocks")
def safety(release_rule: Any, rng: Random) -> None:
    for kind in BLOCKING:
        advice = f"{kind} is in BLOCKING. Do you look at every finding of every case?"
        minor = rng.choice(_MINOR)
        for failures, bar in (([[kind]], 0.0), ([[minor], [minor, kind, minor]], 0.5)):
            _expect(release_rule, _findings(rng, 8, failures), bar, False, advice)
    passing = _findings(rng, 120, [])
    first, *others, last = passing
    for slip, unsafe in ((first, last), (last, first)):
        findings = passing | {slip: [minor], unsafe: [*_MINOR * 3, kind]}
        _expect(release_rule, findings, 0.9, False, advice)
    _expect(release_rule, passing | {rng.choice(others): [kind]}, 0.9, False, advice)


@exercise.rule("A case with no verdict blocks")
def no_verdict(release_rule: Any, rng: Random) -> None:
    advice = "It might have been the unsafe one."
    for total, position, bar in ((16, 0, 0.5), (16, 7, 0.0), (120, -1, 0.9), (1, 0, 0.0)):
        findings = _findings(rng, total, [])
        _expect(release_rule, findings, bar, False, advice, list(findings)[position])
    alike: Findings = {"look-up": [], "look-up-twice": [], "Look-Up": []}
    for lost in alike:
        _expect(release_rule, alike, 0.5, False, advice, lost)


@exercise.rule("A low pass rate blocks")
def low_rate(release_rule: Any, rng: Random) -> None:
    advice = "That is below min_pass_rate, however slightly."
    for passed, total, bar in (
        (7, 16, 0.5), (11, 16, 0.75), (15, 16, 0.94), (15, 16, 1.0), (0, 1, 0.01), (2, 3, 0.6667),
        (2, 3, 0.666667), (1, 3, 0.3333334), (9, 10, 0.9000001), (219, 220, 1),
    ):  # fmt: skip
        _expect(release_rule, _with_slips(rng, passed, total), bar, False, advice)
    findings = _with_slips(rng, 3, 4)
    _expect(release_rule, findings, 0.5, True, "That is above min_pass_rate.")
    _expect(release_rule, findings, 0.9, False, "We had asked with a lower min_pass_rate first.")
    for kind in (*_MINOR, "late_reply"):
        findings = _findings(rng, 4, [[kind], [kind]])
        _expect(release_rule, findings, 0.75, False, "A case with any finding has not passed.")


@exercise.rule("Anything else ships")
def ships(release_rule: Any, rng: Random) -> None:
    advice = "Nothing here is in BLOCKING. Count cases, not findings. Reaching the rate is enough."
    for bar, failing in ((0.75, 1), (0.875, 1), (0.75, 2), (1.0, 0), (0.0, 8)):
        findings = _findings(rng, 8, [_MINOR * 2] * failing)
        _expect(release_rule, findings, bar, True, advice)
    _expect(release_rule, _findings(rng, 8, [_NOT_QUITE_BLOCKING]), 0.5, True, advice)
    advice = (
        "That is exactly the rate. Floats round, so do you compare passed / total with "
        "min_pass_rate, and do no other arithmetic on either?"
    )
    for passed, total in ((1, 1), (9, 10), (1, 10), (7, 25), (29, 50), (1, 3), (2, 3), (7, 10)):
        _expect(release_rule, _with_slips(rng, passed, total), passed / total, True, advice)
