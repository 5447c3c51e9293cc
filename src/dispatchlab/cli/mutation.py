"""`dispatchlab build --mutate`: runs the mutation proof of each lesson, and prints its scores."""

import asyncio
import textwrap
from collections.abc import Sequence

from dispatchlab.authoring.build import mutate
from dispatchlab.authoring.mutation_proof import Score, Selection
from dispatchlab.errors import InputError, suggestion
from dispatchlab.lessons.folder import Lesson
from dispatchlab.running.launcher import launching

# One seed for every course, so that a list of survivors holds wherever its lesson is copied.
_SEED = "mutation"


def mutate_each(lessons: Sequence[Lesson], selection: Selection) -> None:
    known = [exercise for lesson in lessons for exercise in lesson.exercise_ids]
    for wanted in selection.exercises:
        if wanted not in known:
            raise InputError(f"There is no exercise {wanted!r}.{suggestion(wanted, known)}")
    scores: list[Score] = []
    for lesson in lessons:
        if selection.exercises and set(lesson.exercise_ids).isdisjoint(selection.exercises):
            continue
        with launching() as launcher:
            for score in asyncio.run(mutate(lesson, launcher, _SEED, selection)):
                print(f"{lesson.name}/{score.exercise}: {_killed([score])}", flush=True)
                scores.append(score)
    suites = [score for score in scores if score.is_a_suite]
    if 0 < len(suites) < len(scores):
        print(f"Of code: {_killed([score for score in scores if not score.is_a_suite])}")
        print(f"Of tests: {_killed(suites)}")
    print(f"In all: {_killed(scores)}")
    if mistakes := [str(mistake) for score in scores for mistake in score.mistakes]:
        listed = (textwrap.indent(mistake, "    ").lstrip() for mistake in dict.fromkeys(mistakes))
        advice = (
            "For a mutant that survived, give a rule an input that shows its mistake. If it breaks "
            "no promise, copy its name into answers/ID.md, below `## survives: REASON`."
        )
        raise InputError("\n".join([*listed, advice]))


def _killed(scores: Sequence[Score]) -> str:
    killed, tried = sum(score.killed for score in scores), sum(score.tried for score in scores)
    share = f" ({killed / tried:.1%})" if tried else ""
    return f"killed {killed} of {tried} mutants{share}"
