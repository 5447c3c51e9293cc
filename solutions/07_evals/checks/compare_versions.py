from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, draw, require, same, show

from ._logs import KINDS, Findings, case_names, fresh

exercise = Exercise(
    hints=[
        "Start from sorted(before.keys() & after.keys()), and look at no other case.",
        "An empty list is false, so a case is fixed when `before[name] and not after[name]`.",
        "Counter has update and subtract, which keep negative counts. Its - operator drops "
        "them. Give each the set of a case's findings, and leave out the zeros at the end.",
    ],
    why="It pairs the versions case by case, so three fixes cannot hide one break. Counting "
    "kinds shows what the pairs cannot: a case that failed before, and now fails in a worse way.",
)


def _expect(
    compare_versions: Any, before: Findings, after: Findings, advice: str, **expected: object
) -> None:
    given = f"before was {before}.\nafter was {after}."
    report = attempt(given, compare_versions, *fresh(before, after)).returned(advice)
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
    _expect(compare_versions, {a: [x]}, {a: [y]}, advice, fixed=[], broken=[])
    _expect(compare_versions, {a: [x]}, {a: []}, advice, fixed=[a], broken=[])
    before, after = {a: [x, y, x], b: []}, {a: [], b: [y, x, y]}
    _expect(compare_versions, before, after, advice, fixed=[a], broken=[b])
    names = case_names(rng, 24)
    before = {name: [x] * (name in names[::2]) for name in reversed(names)}
    after = {name: [] if kinds else [x] for name, kinds in before.items()}
    _expect(compare_versions, before, after, advice, fixed=names[::2], broken=names[1::2])
    a, b = f"{a.title()} ", f"{b.title()} "
    advice = "Give each name as it is."
    _expect(compare_versions, {a: [x], b: []}, {a: [], b: [x]}, advice, fixed=[a], broken=[b])


@exercise.rule("Changes are counted by kind", tries=6)
def by_kind(compare_versions: Any, rng: Random) -> None:
    a, b, c = case_names(rng, 3)
    gone, new, moved = "wrong_arguments", "late_reply", "needless_call"
    before, after = {a: [gone], b: [gone], c: []}, {a: [new], b: [], c: []}
    advice = "Take after minus before, for kinds in either version."
    _expect(compare_versions, before, after, advice, changes={gone: -2, new: 1})
    before, after = {a: [moved], b: []}, {a: [], b: [moved]}
    _expect(compare_versions, before, after, "Leave out a change of 0.", changes={})
    before, after = {a: [gone], b: [moved]}, {a: [gone, new], b: [moved.title()]}
    advice = "A case that fails in both versions counts too. Take each kind exactly as it is."
    _expect(compare_versions, before, after, advice, changes={new: 1, moved: -1, moved.title(): 1})
    before, after = {a: [new], b: [f"{gone} "]}, {a: [f"{new}_again"], b: []}
    changes = {new: -1, f"{new}_again": 1, f"{gone} ": -1}
    _expect(compare_versions, before, after, advice, changes=changes)

    names = case_names(rng, rng.randint(1, 12))
    before, after = {name: [] for name in names}, {name: [] for name in reversed(names)}
    changes = {}
    for kind in KINDS:
        had, has = rng.randint(0, len(names)), rng.randint(0, len(names))
        for version, count in ((before, had), (after, has)):
            for name in rng.sample(names, count):
                version[name] = draw.with_repeats(rng, [*version[name], kind])
        if has != had:
            changes[kind] = has - had
    advice = "For each kind, count the cases that have it, in each version."
    _expect(compare_versions, before, after, advice, changes=changes)


@exercise.rule("A case counts once for each kind")
def once(compare_versions: Any, rng: Random) -> None:
    a, b = case_names(rng, 2)
    x, y = "invented_argument", "wrong_reply"
    before, after = {a: [x, x], b: []}, {a: [], b: [y] * rng.randint(2, 4)}
    _expect(compare_versions, before, after, "Count cases, not findings.", changes={x: -1, y: 1})
    before, after = {a: [x, y, x], b: [y]}, {a: [y, x, y], b: [y, y]}
    _expect(compare_versions, before, after, "Count cases, not findings.", changes={})


@exercise.rule("Only shared cases are compared")
def shared(compare_versions: Any, rng: Random) -> None:
    a, b, c, d, e = case_names(rng, 5)
    before = {a: ["wrong_reply"], b: [], c: ["crash"]}
    after = {c: [], d: ["missing_call"], e: []}
    advice = f"Only {c} is in both. A case that was dropped has not been fixed."
    _expect(compare_versions, before, after, advice, fixed=[c], broken=[], changes={"crash": -1})
    before, after = {a: ["crash"], b: []}, {a.title(): [], f"{b}-again": ["missing_call"]}
    advice = "No case is in both. The three keys are still needed."
    for pair in ((before, after), (before, {}), ({}, before), ({}, {})):
        _expect(compare_versions, *pair, advice, fixed=[], broken=[], changes={})
