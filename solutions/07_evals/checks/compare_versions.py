from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.evals.release import compare

from ._logs import Findings, case_names

exercise = Exercise(
    hints=[
        "Start from sorted(before.keys() & after.keys()), and look at no other case.",
        "An empty list is false, so a case is fixed when `before[name] and not after[name]`.",
        "Counter has update and subtract, which keep negative counts. Its - operator drops "
        "them. Give each the set of a case's findings, and leave out the zeros at the end.",
    ],
    why="It pairs the versions case by case, so three fixes cannot hide one break. Counting "
    "kinds shows what the pairs cannot: a case that failed before, and now fails in a worse way.",
    finished=[compare],
)


def _expect(
    compare_versions: Any, before: Findings, after: Findings, advice: str, **expected: object
) -> None:
    given = f"before was {before}.\nafter was {after}."
    report = attempt(given, compare_versions, before, after).returned(advice)
    require(isinstance(report, dict), f"{given}\nYou returned {show(report)}, not a dict.")
    for key, value in expected.items():
        require(key in report, f"{given}\nYour dict has no key {key!r}.")
        require(
            same(report[key], value),
            f"{given}\nYour {key!r} was {show(report[key])}, and should be {value}.\n{advice}",
        )


@exercise.rule("Fixed and broken cases are named")
def fixed_and_broken(compare_versions: Any, rng: Random) -> None:
    a, b, c, d, e, f, g = case_names(rng, 7)
    x, y = "wrong_reply", "missing_call"
    before = {g: [x], f: [], e: [x, y], d: [], c: [x], b: [y], a: []}
    after = {f: [x], c: [x, y], g: [], a: [y], d: [], e: [x], b: []}
    advice = "Pair the cases by name, and sort. One that fails in both versions is in neither list."
    _expect(compare_versions, before, after, advice, fixed=[b, g], broken=[a, f])
    _expect(compare_versions, {a: []}, {a: []}, "Nothing changed.", fixed=[], broken=[])


@exercise.rule("Changes are counted by kind")
def by_kind(compare_versions: Any, rng: Random) -> None:
    a, b, c = case_names(rng, 3)
    gone, new, moved = "wrong_arguments", word(rng), "needless_call"
    before, after = {a: [gone], b: [gone], c: []}, {a: [new], b: [], c: []}
    advice = "Take after minus before, for kinds in either version."
    _expect(compare_versions, before, after, advice, changes={gone: -2, new: 1})
    before, after = {a: [moved], b: []}, {a: [], b: [moved]}
    _expect(compare_versions, before, after, "Leave out a change of 0.", changes={})


@exercise.rule("A case counts once for each kind")
def once(compare_versions: Any, rng: Random) -> None:
    a, b = case_names(rng, 2)
    x, y = "invented_argument", "wrong_reply"
    before, after = {a: [x, x], b: []}, {a: [], b: [y] * rng.randint(2, 4)}
    _expect(compare_versions, before, after, "Count cases, not findings.", changes={x: -1, y: 1})


@exercise.rule("Only shared cases are compared")
def shared(compare_versions: Any, rng: Random) -> None:
    a, b, c, d, e = case_names(rng, 5)
    before = {a: ["wrong_reply"], b: [], c: ["crash"]}
    after = {c: [], d: ["missing_call"], e: []}
    advice = f"Only {c} is in both. A case that was dropped has not been fixed."
    _expect(compare_versions, before, after, advice, fixed=[c], broken=[], changes={"crash": -1})
