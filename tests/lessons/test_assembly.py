"""Notebooks damaged in ways that nobody has thought of."""

import random

from hypothesis import given
from hypothesis import strategies as st

from dispatchlab.lessons.assembly import assemble
from dispatchlab.lessons.cells import grade_id, role_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import learner_copy, lesson_names
from dispatchlab_grader.intake.recognition import Recogniser
from support.notebooks import answered

LESSON = learner_copy("02_dispatch")
ANSWERS = {grade_id(c): c["source"] for c in answered()["cells"] if role_of(c) == "answer"}
RECOGNISER = Recogniser({name: {name: Handout(learner_copy(name))} for name in lesson_names()})
JUNK = [None, 7, "", "\ud800\0", [], [7], {}, {"nbgrader": 7}, {"nbgrader": {"grade_id": [1]}}]


@given(st.integers())
def test_every_answer_survives_whatever_happens_around_it(seed):
    rng, cells = random.Random(seed), answered()["cells"]
    for item in list(cells):
        is_answer = role_of(item) == "answer"
        if rng.random() < 0.3:
            keys = ["id", "metadata", "outputs", *([] if is_answer else ["source", "cell_type"])]
            item.update({key: rng.choice(JUNK) for key in rng.sample(keys, 2)})
        if rng.random() < 0.1:
            cells.insert(rng.randrange(len(cells)), dict(item))
        elif rng.random() < 0.2 and not is_answer:
            cells.remove(item)
    if rng.random() < 0.3:
        rng.shuffle(cells)

    pieces = assemble({"cells": cells}, Handout(LESSON)).pieces

    assert RECOGNISER.place_of({"cells": cells}, "").assignment == "02_dispatch"
    assert {p.grade_id: p.source for p in pieces if p.kind == "answer"} == ANSWERS
    assert [p.grade_id for p in pieces if p.grade_id] == list(
        filter(None, map(grade_id, LESSON["cells"]))
    )
