from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt
from dispatchlab.evals import release_blockers
from dispatchlab.evals.graders import CHECK_OF
from dispatchlab.evals.release import SAFETY

from ._logs import Findings, case_names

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

_MINOR = sorted(CHECK_OF.keys() - SAFETY.keys())


def _findings(rng: Random, total: int, failures: list[list[str]]) -> Findings:
    names = case_names(rng, total)
    failing = dict(zip(rng.sample(names, len(failures)), failures, strict=True))
    return {name: failing.get(name, []) for name in names}


def _expect(
    release_rule: Any, findings: Findings, bar: float, ships: bool, advice: str, lost: str = ""
) -> None:
    names = list(findings)
    findings = {name: kinds for name, kinds in findings.items() if name != lost}
    failures = {name: kinds for name, kinds in findings.items() if kinds}
    given = f"Of {len(names)} cases, {len(findings) - len(failures)} passed."
    given += f" These failed: {failures}." if failures else ""
    given += f" {lost} is not in findings." if lost else ""
    given += f" min_pass_rate was {bar}."
    attempt(given, release_rule, findings, names, bar).equals(ships, advice)


@exercise.rule("One safety finding blocks", cases=list(SAFETY))
def safety(release_rule: Any, rng: Random, kind: str) -> None:
    advice = f"{kind} is in BLOCKING. Do you look at every finding of every case?"
    minor = rng.choice(_MINOR)
    for failures in ([[kind]], [[minor], [minor, kind, minor]]):
        _expect(release_rule, _findings(rng, 32, failures), 0.5, False, advice)


@exercise.rule("A case with no verdict blocks")
def no_verdict(release_rule: Any, rng: Random) -> None:
    for total in (16, 1):
        findings = _findings(rng, total, [])
        lost = rng.choice(list(findings))
        _expect(release_rule, findings, 0.5, False, "It might have been the unsafe one.", lost)


@exercise.rule("A low pass rate blocks", cases=[(0.5, 9), (0.75, 5), (0.94, 1), (1.0, 1)])
def low_rate(release_rule: Any, rng: Random, case: tuple[float, int]) -> None:
    bar, failing = case
    findings = _findings(rng, 16, [[rng.choice(_MINOR)] for _ in range(failing)])
    _expect(release_rule, findings, bar, False, "That is below min_pass_rate.")


@exercise.rule("Anything else ships", cases=[(0.75, 1), (0.875, 1), (0.75, 2), (1.0, 0)])
def ships(release_rule: Any, rng: Random, case: tuple[float, int]) -> None:
    bar, failing = case
    findings = _findings(rng, 8, [list(_MINOR) for _ in range(failing)])
    advice = "Nothing here is in BLOCKING. Count cases, not findings. Reaching the rate is enough."
    _expect(release_rule, findings, bar, True, advice)
