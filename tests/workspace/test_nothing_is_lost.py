"""Any sequence of edits and commands, any of them killed at any write, keeps every answer."""

import contextlib
import copy
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from dispatchlab.lessons.cells import digest, grade_id, source_of
from dispatchlab.lessons.material import learner_copy, lesson_path
from dispatchlab.workspace import bundles
from dispatchlab.workspace import folder as folders
from support.notebooks import code, read, write

LESSON = "02_dispatch"
EXERCISES = st.sampled_from(["find_calls", "dispatch", "run_call"])
MACHINES = st.sampled_from(["home", "binder"])
KILLS = st.none() | st.integers(0, 3)


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(write_number):
    """Dies between writing a file's new content and putting it in place, with no tidying up."""
    real, writes = Path.replace, iter(range(99))

    def replace(path, target):
        if next(writes) == write_number:
            path.with_name(".left.partial").write_bytes(path.read_bytes()[:50])
            raise Killed
        return real(path, target)

    with mock.patch.object(Path, "replace", replace), contextlib.suppress(Killed):
        yield


class Learner(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.root = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.lesson = learner_copy(LESSON)
        self.stack.enter_context(mock.patch.object(folders, "lesson_names", lambda: [LESSON]))
        self.stack.enter_context(
            mock.patch.object(folders, "learner_copy", lambda _: copy.deepcopy(self.lesson))
        )
        self.visible = {"home": set(), "binder": set()}
        self.kept = {"home": set(), "binder": set()}
        self.count = 0
        for machine in self.visible:
            folders.init(self.root / machine)

    def teardown(self):
        self.stack.close()

    def path(self, machine):
        return lesson_path(self.root / machine, LESSON)

    def marks_in(self, path):
        return {n for n in range(1, self.count + 1) if f"mine<{n}>" in path.read_text("utf-8")}

    @rule(
        machine=MACHINES,
        exercise=EXERCISES,
        how=st.sampled_from(["answer", "add", "copy", "prose", "strip"]),
    )
    def edit(self, machine, exercise, how):
        self.count += 1
        text, cells = f"def {exercise}(): 'mine<{self.count}>'", read(self.path(machine))["cells"]
        place = next((n for n, c in enumerate(cells) if grade_id(c) == exercise), 0)
        if how == "add":
            cells.insert(place, code(text, id=f"added-{self.count}"))
        elif how == "copy":
            cells.insert(place + 1, {**cells[place], "source": text})
        else:
            target = cells[0 if how == "prose" else place]
            target["source"] = f"{source_of(target)}\n{text}"
        if how == "strip":
            cells = [code(c["source"]) | {"cell_type": c["cell_type"]} for c in cells]
        write(self.path(machine), {"cells": cells})
        self.visible[machine].add(self.count)

    @rule(machine=MACHINES, kill=KILLS, position=st.integers(0, 25))
    def update(self, machine, kill, position):
        changed = self.lesson["cells"][position]
        changed["source"] = source_of(changed) + "\n# new"
        if grade_id(changed):
            changed["metadata"]["dispatchlab"]["original"] = digest(changed["source"])
        else:
            changed["id"] = f"dl-{digest(changed['source'])}"
        with killed_at(kill):
            folders.init(self.root / machine)

    @rule(machine=MACHINES, kill=KILLS, what=EXERCISES | st.just(LESSON))
    def reset(self, machine, kill, what):
        with killed_at(kill):
            folders.reset(self.root / machine, what)
        self.kept[machine] |= self.visible[machine]
        self.visible[machine] &= self.marks_in(self.path(machine))

    @rule(origin=MACHINES, to=MACHINES, kill=KILLS)
    def carry(self, origin, to, kill):
        with killed_at(kill):
            bundles.restore(bundles.export(self.root / origin), "bundle", self.root / to)
            self.visible[to] |= self.visible[origin]
            self.kept[to] |= self.kept[origin]

    @invariant()
    def every_answer_is_in_its_notebook_or_if_reset_in_a_backup(self):
        for machine, visible in self.visible.items():
            assert visible <= self.marks_in(self.path(machine))
            everywhere = map(self.marks_in, (self.root / machine).rglob("*.ipynb"))
            assert self.kept[machine] <= set().union(*everywhere)


Learner.TestCase.settings = settings(max_examples=25, stateful_step_count=14)
TestLearner = Learner.TestCase
