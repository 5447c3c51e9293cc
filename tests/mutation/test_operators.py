"""Each mistake that people make has a mutant, which differs from the answer in just that way."""

import pytest

from dispatchlab.mutation import habits, mistakes, slips, tracing, weak_tests
from dispatchlab.mutation.mutants import mutants_of
from dispatchlab.mutation.tree import MISTAKES

IDS = [f"call_{number}" for number in range(8)]
LONG = "a b" * 100


def defined(source):
    namespace = {MISTAKES: mistakes, f"{MISTAKES}_note": tracing.note}
    mistakes.forget()
    exec(source, namespace)
    return namespace["f"]


def mutants(source, *calls):
    traced = defined(tracing.traced(source))
    for arguments in calls:
        traced(*arguments)
    return mutants_of(source, [*slips.OPERATORS, *habits.OPERATORS], tracing.take_kinds(source))


@pytest.mark.parametrize(
    ("mistake", "body", "calls", "spoiled"),
    [
        ("stripped", "return [a]", [(" A b ", 0)], ["A b"]),
        ("lower-cased", "return [a]", [(" A b ", 0)], [" a b "]),
        ("cut", "return [a]", [(LONG, 0)], [LONG[:200]]),
        ("rounded", "return [a]", [(1 / 3, 0)], [0.333]),
        ("duplicates collapsed", "return a", [([{"id": 1, "n": 0}, {"id": 2, "n": 0}], 0)], [{"id": 1, "n": 0}]),
        ("order lost", "return a", [([2, 1], 0)], [1, 2]),
        ("stripped", "import json; b = json.loads(a); return dict(**b)", [('{"k": " A "}', 0)], {"k": "A"}),
        ("first only", "return sum(n for n in a)", [([2, 1], 0)], 2),
        ("last only", "return sum(n for n in a)", [([2, 1], 0)], 1),
        ("kept between calls", "seen = []; seen.append(a); return seen", [(1, 0), (2, 0)], [1, 2]),
        ("cached by its first argument", "return a + b", [(1, 1), (1, 2)], 2),
        ("by prefix", "return a == b", [*zip(IDS, IDS, strict=True), ("call_1", "call_10")], True),
        ("empty taken for missing", "return a is None", [(0, 0)], True),
        ("empty taken for missing", "return a.get(b, 5)", [({1: 0}, 1)], 5),
        ("no subclass", "return isinstance(a, int)", [(True, 0)], False),
        ("boundary moved", "return a < b", [(1, 1)], True),
        ("order lost", "pair = [a, b]; return pair", [(1, 2)], [2, 1]),
        ("step left out", "return a.strip()", [(" A", 0)], " A"),
        ("step left out", "return sorted(a)", [([2, 1], 0)], [2, 1]),
        ("swapped", "return a - b", [(3, 1)], -2),
        ("other operator", "return a or b", [(1, 2)], 2),
        ("misspelt", "return {'role': a}", [(1, 1)], {"roles": 1}),
    ],
)  # fmt: skip
def test_a_mistake_has_its_mutant(mistake, body, calls, spoiled):
    source = f"def f(a, b):\n    {body}"
    [mutant] = [each for each in mutants(source, *calls) if each.name.startswith(f"{mistake}:")]
    results = []
    for function in (defined(source), defined(mutant.source)):
        results.append([function(*arguments) for arguments in calls][-1])
    assert results[0] != results[1] == spoiled


def test_messages_annotations_and_layout_are_left_alone():
    source = "import json\ndef f(a: list[int]):\n    json.dumps(0.5, indent=2)\n    assert a, 1 + 1"
    assert [mutant.name for mutant in mutants(source, ([1],))] == [
        "left out: «json.dumps(0.5, indent=2)»"
    ]


@pytest.mark.parametrize(
    ("mistake", "body"),
    [
        ("lower-cased", "return [a.lower()]"),
        ("order lost", "calls = [a]; return [calls]"),
        ("order lost", "return {*b}"),
        ("order lost", "odd = [n for n in b if n % 2]; return len(odd) + sum(odd)"),
        ("order lost", "c = sorted(b); return [[n for n in c if n]]"),
        ("first only", "seen = []; return [seen, lambda: seen.append(a)]"),
        ("duplicates collapsed", "b = dict.fromkeys(b); return [list(b)]"),
    ],
)
def test_a_mistake_is_not_made_where_it_could_change_nothing(mistake, body):
    made = mutants(f"def f(a, b):\n    {body}", (" A b ", [2, 1, 1]))
    assert not [each.name for each in made if each.name.startswith(f"{mistake}:")]


def test_tests_are_weakened_one_demand_at_a_time():
    source = "class T:\n    def test_it(self, f):\n        for n in (1, 2):\n            assert len(f(n)) == n"
    names = {
        mutant.name.partition(":")[0] for mutant in mutants_of(source, weak_tests.OPERATORS, {})
    }
    assert names == {"test left out", "not asserted", "at most", "at least", "first only"}
