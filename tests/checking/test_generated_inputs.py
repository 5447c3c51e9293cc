"""The authors' generators, and how a failing input is made smaller."""

import json
from random import Random

import pytest

from dispatchlab.checking import Exercise, attempt, compare, draw, require
from dispatchlab.checking.shrinking import Draws
from dispatchlab.sim import Simulator

SEEDS = range(40)
GENERATORS = [
    draw.word, draw.tool_name, draw.order_id, draw.text, draw.awkward_text, draw.number,
    draw.json_value, draw.json_object, draw.conversation,
]  # fmt: skip


def breach_of(answer, test, **options):
    exercise = Exercise()
    exercise.rule("The rule", **options)(test)
    report = exercise.grade(answer, "seed")
    return report.breaches[0].message if report.breaches else None


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_seed_fixes_a_value_that_json_can_carry(generator):
    values = [generator(Random(seed)) for seed in SEEDS]
    assert values == [generator(Random(seed)) for seed in SEEDS]
    assert json.loads(json.dumps(values, allow_nan=False)) == values
    assert len(set(map(repr, values))) > len(values) / 3


def test_names_do_not_repeat_even_on_the_plainest_draws():
    rng = Draws("", replayed=[])
    assert len({draw.tool_name(rng) for _ in range(120)}) == 120
    assert len(set(draw.call_ids(rng, 12))) == 12


@pytest.mark.parametrize("spoil", [str.strip, str.lower, lambda text: text[:5000]])
def test_awkward_text_shows_each_change_on_every_seed(spoil):
    for seed in SEEDS:
        text = draw.awkward_text(Random(seed))
        assert spoil(text) != text


def test_a_provider_would_accept_each_conversation():
    client = Simulator(["Yes."] * len(SEEDS)).openai()
    for seed in SEEDS:
        messages = [*draw.conversation(Random(seed)), {"role": "user", "content": "And now?"}]
        reply = client.chat.completions.create(model="simulated", messages=messages)
        assert reply.choices[0].message.content == "Yes."


def test_the_smallest_input_that_differs_is_shown():
    def test(answer, rng):
        compare(answer, list, [rng.randrange(5) for _ in range(rng.randrange(30))])

    message = breach_of(lambda items: list(dict.fromkeys(items)), test, tries=20)
    assert message == "The argument was [0, 0].\nIt returned [0], and should return [0, 0]."


def test_compare_calls_again_and_gives_each_call_its_own_copy():
    seen = []

    def remembers(items):
        seen.extend(items)
        items.clear()
        return list(seen)

    assert "called again" in breach_of(remembers, lambda f, rng: compare(f, list, [1]))
    assert breach_of(lambda items: items.pop(), lambda f, rng: compare(f, max, [1])) is None


def test_compare_wants_the_references_error_and_lets_it_be_the_finished_version():
    def finished(text):
        return int(text)

    exercise = Exercise(finished=[finished])
    exercise.rule("Reads", cases=["1", "x"])(lambda f, rng, text: compare(f, finished, text))
    assert exercise.accepts(int, "")
    assert "should raise ValueError" in exercise.grade(len, "").text()
    assert "hands the job" in exercise.grade(lambda text: finished(text), "").text()


def test_a_long_result_is_told_by_its_first_difference():
    expected = {"orders": [{"note": "n" * 200, "size": 42}]}
    got = {"orders": [{"note": "n" * 200, "size": 41}]}
    message = breach_of(lambda: got, lambda f, rng: attempt("", f).equals(expected))
    assert message.endswith("result['orders'][0]['size'] is 41, and should be 42.")


def test_a_breach_that_the_answer_swallows_still_counts():
    def swallows(tool):
        try:
            tool()
        except BaseException:
            return

    message = breach_of(swallows, lambda f, rng: f(lambda: require(False, "You called it.")))
    assert message == "You called it."


def test_a_message_names_nothing_of_how_the_check_is_written():
    class Parcel:
        pass

    message = breach_of(lambda: Parcel(), lambda f, rng: attempt("", f).equals(1))
    assert "Parcel object>" in message
    assert not any(internal in message for internal in ("<locals>", "0x"))
