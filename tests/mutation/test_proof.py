"""`dispatchlab build --mutate`, on an instructor's lesson and on ours."""

import re

import pytest

from support.commands import dispatchlab

SURVIVOR = "stripped: return «text»"


def test_an_instructor_finds_a_hole_and_lists_or_closes_it(tmp_path):
    def mutate():
        return dispatchlab("build", "--course", tmp_path, "--mutate", status=2)

    dispatchlab("new", "results", "--course", tmp_path)
    lesson = tmp_path / "lessons" / "results"
    checks, answers = lesson / "checks" / "shorten.py", lesson / "answers" / "shorten.md"
    sound = checks.read_text("utf-8")
    checks.write_text(sound.replace("text = draw.text(rng)", "text = draw.text(rng).strip()"))
    assert re.search(rf"results\.md:\d+: Survived: {SURVIVOR}", mutate())

    listed = f"\n## survives: space does not matter\n\n```text\n{SURVIVOR}\n```\n"
    answers.write_text(answers.read_text("utf-8") + listed, "utf-8")
    checks.write_text(sound)
    said = mutate()
    assert re.search(r"In all: killed (\d+) of \1 mutants", said)
    assert f"No such mutant survives. Take it out: {SURVIVOR}" in said
    assert "Survived" not in said
    assert not (lesson / "results.ipynb").exists()


@pytest.mark.slow
def test_a_seeded_sample_of_our_mutants_is_killed_or_listed():
    said = dispatchlab("build", "1", "2", "5", "9", "--mutate", "--sample", "3")
    killed, tried = map(int, re.search(r"In all: killed (\d+) of (\d+)", said).groups())
    assert tried > 120
    assert killed > 0.9 * tried
