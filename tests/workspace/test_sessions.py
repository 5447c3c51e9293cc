"""Random sessions in a real kernel never lose the latest saved answer, and `status` stays true."""

import copy
import random
from unittest import mock

import pytest

from dispatchlab.lessons.cells import grade_id, is_code, role_of, source_of
from dispatchlab.lessons.material import learner_copy, lesson_path
from dispatchlab.workspace import bundles
from dispatchlab.workspace import folder as folders
from dispatchlab.workspace.progress import progress_in
from support.answers import known_answers, solution_source
from support.grades import grade, marks
from support.kernel import Kernel
from support.notebooks import cell, code, read, write

LESSON = "02_dispatch"
EXERCISES = ["find_calls", "dispatch", "to_content"]
ACTIONS = ["edit", "edit", "check", "hint", "reset", "run_all", "save", "save", "restart", "update", "hand_in"]  # fmt: skip


class Session:
    """A learner with one notebook open. `open_copy` is the editor's, and `saved` what must last."""

    def __init__(self, root, course, rng):
        self.root, self.course, self.rng = root, course, rng
        self.folder = root / "work"
        folders.init(self.folder)
        self.path = lesson_path(self.folder, LESSON)
        self.kernel = Kernel(self.path.parent)
        self.open_copy, self.saved, self.resets, self.serial = read(self.path), {}, {}, 0

    def add_cell(self, source):
        added = code(source, id=f"added-{self.serial}")
        self.open_copy["cells"].insert(self.rng.randrange(3, 30), added)
        return added

    def edit(self, name):
        wrong = next(answer.source for answer in known_answers(LESSON, name) if answer.breaks)
        source = self.rng.choice([solution_source(name), wrong])
        cell(self.open_copy, name)["source"] = f"{source}\n# edit {self.serial}"

    def check(self, name):
        self.kernel.run(f"{source_of(cell(self.open_copy, name))}\ncheck('{name}', {name})")

    def hint(self, name):
        self.kernel.run(self.add_cell(f"hint('{name}')")["source"])

    def reset(self, name):
        self.resets[name] = self.resets.get(name, 0) + 1
        again = f" --time {self.resets[name]}" if self.resets[name] > 1 else ""
        added = self.add_cell(f"!dispatchlab reset {name}{again}")
        self.save(name)
        assert f"Reset {name}" in self.kernel.run(added["source"])
        self.open_copy = read(self.path)
        before = self.saved.pop(name, "")
        backups = [
            source_of(cell(read(path), name)) for path in self.folder.glob("backups/02*.ipynb")
        ]
        assert before in [*backups, ""]

    def run_all(self, name):
        for item in filter(is_code, self.open_copy["cells"]):
            self.kernel.run(source_of(item), item["id"])

    def save(self, name):
        write(self.path, self.open_copy)
        answers = (item for item in self.open_copy["cells"] if role_of(item) == "answer")
        self.saved = {grade_id(c): source_of(c) for c in answers if "# edit" in source_of(c)}

    def restart(self, name):
        self.kernel.close()
        self.kernel = Kernel(self.path.parent)

    def update(self, name):
        def newer(lesson):
            notebook = copy.deepcopy(learner_copy(lesson))
            notebook["cells"].append(code("", id=f"dl-new-{self.serial}", cell_type="raw"))
            return notebook

        with mock.patch.object(folders, "learner_copy", newer):
            folders.init(self.folder)
        self.open_copy = read(self.path)

    def hand_in(self, name):
        if not self.saved:
            return
        student, inbox = f"s{self.serial}", self.root / f"in-{self.serial}"
        bundles.export(self.folder, student, inbox / "a.zip")
        grade(inbox, self.course)
        scores = {c: s for (who, lesson, c), s in marks(self.course).items() if (who, lesson) == (student, LESSON)}  # fmt: skip
        (lesson,) = (each for each in progress_in(self.folder) if each.name == LESSON)
        for exercise in lesson.exercises:
            parts = [score for c, score in scores.items() if c.startswith(f"{exercise.id}-")]
            assert (exercise.status == "right") == all(parts), exercise.id


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_any_session(seed, tmp_path, course):
    rng = random.Random(seed)
    session = Session(tmp_path, course, rng)
    actions = [*rng.sample(ACTIONS * 2, 2 * len(ACTIONS)), "edit", "save", "run_all", "hand_in"]
    try:
        for session.serial, action in enumerate(actions):
            getattr(session, action)(rng.choice(EXERCISES))
            on_disk = {name: source_of(cell(read(session.path), name)) for name in session.saved}
            assert on_disk == session.saved, actions[: session.serial + 1]
    finally:
        session.kernel.close()
