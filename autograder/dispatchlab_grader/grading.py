"""Grades each submission that has changed, several at a time."""

import asyncio
import hashlib
import importlib.metadata
import json
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.exercises import rules_digest
from dispatchlab.lessons.material import ROOT, lesson_path
from dispatchlab.lessons.reading import parse_notebook
from dispatchlab_grader.course import Course
from dispatchlab_grader.intake import Submission
from dispatchlab_grader.kernels.launcher import Launcher, launching
from dispatchlab_grader.marking import Lesson, Marked, mark
from dispatchlab_grader.records import Record, Records, Status


class Grading:
    def __init__(self, course: Course, source: Path, cell_seconds: float) -> None:
        self.course = course
        self.lessons = {n: Lesson(n, course.source(n), course.release(n)) for n in course.lessons()}
        self.records = Records(course.state / "records")
        self._source = source.resolve()
        self._seed = course.seed
        self._cell_seconds = cell_seconds
        version = importlib.metadata.version("dispatchlab")
        self._setting = {
            name: [
                course.lesson_digest(name),
                rules_digest(name),
                self._seed,
                cell_seconds,
                version,
            ]
            for name in self.lessons
        }

    def forget_those_removed(self) -> None:
        """What the instructor has taken out of the gradebook must not live on as a 0."""
        if graded := {(r.student, r.lesson) for r in self.records if r.status != "unreadable"}:
            from dispatchlab_grader.gradebook import Gradebook

            with closing(Gradebook(self.course)) as gradebook:
                for key in graded - gradebook.standings().keys():
                    self.records.remove(*key)

    def changed(self, submissions: Sequence[Submission]) -> list[Submission]:
        def is_current(submission: Submission) -> bool:
            record = self.records.get(submission.student, submission.lesson)
            if record is None or record.fingerprint != self._fingerprint(submission):
                return False
            return bool(submission.problem) or self._copy("autograded", submission).exists()

        return [submission for submission in submissions if not is_current(submission)]

    def run(
        self, submissions: Sequence[Submission], jobs: int, done: Callable[[int], None]
    ) -> None:
        lessons = [self.lessons[name] for name in {s.lesson for s in submissions if not s.problem}]
        exercises = {exercise for lesson in lessons for exercise in lesson.exercises}
        imports = {name for lesson in lessons for name in lesson.imports}
        private = [self.course.root, self._source, ROOT / "solutions", ROOT / "tests"]
        with launching(exercises, imports, private) as launcher:
            asyncio.run(self._run(submissions, launcher, jobs, done))

    async def _run(
        self,
        submissions: Sequence[Submission],
        launcher: Launcher,
        jobs: int,
        done: Callable[[int], None],
    ) -> None:
        # Imported only now, while the warm parent is loading on another core.
        from dispatchlab_grader.gradebook import Gradebook

        gradebook, waiting, finished = Gradebook(self.course), iter(submissions), 0

        async def work() -> None:
            nonlocal finished
            for submission in waiting:
                self.records.remove(submission.student, submission.lesson)
                record = await self._grade(submission, launcher)
                gradebook.store(record, _timestamp(submission))
                if submission.lesson:
                    self.records.remove(submission.student, "")
                self.records.put(record)
                finished += 1
                done(finished)

        try:
            await asyncio.gather(*(work() for _ in range(jobs)))
        finally:
            gradebook.close()

    async def _grade(self, submission: Submission, launcher: Launcher) -> Record:
        key = submission.student, submission.lesson, self._fingerprint(submission)
        if submission.problem:
            return Record(*key, "unreadable", [submission.problem, *submission.notes])
        raw, lesson = submission.read(), self.lessons[submission.lesson]
        try:
            notebook = parse_notebook(raw)
            marked = await mark(notebook, lesson, launcher, self._seed, self._cell_seconds)
        except (InputError, OSError):
            raise
        except Exception as error:
            # With no fingerprint, it is tried again on the next run.
            why = f"{submission.path}: the grader failed on it, with {error!r:.300}."
            return Record(submission.student, submission.lesson, "", "unreadable", [why])
        self._keep(submission, raw, marked)
        status: Status = "repaired" if marked.repairs else "graded"
        status = "flagged" if marked.flags or submission.needs_a_look else status
        notes = [*marked.flags, *submission.notes, *marked.repairs]
        return Record(*key, status, notes, marked.marks, marked.answers)

    def _keep(self, submission: Submission, raw: bytes, marked: Marked) -> None:
        """The files that Formgrader and `release_feedback` look for."""
        write_atomically(self._copy("autograded", submission), json.dumps(marked.notebook))
        stages = ["autograded", "feedback"]
        if not self._source.is_relative_to(self.course.root / "submitted"):
            write_atomically(self._copy("submitted", submission), raw)
            stages.append("submitted")
        for name, content in submission.companions.items():
            for stage in stages:
                write_atomically(self._copy(stage, submission).with_name(name), content)

    def _copy(self, stage: str, submission: Submission) -> Path:
        return lesson_path(self.course.root / stage / submission.student, submission.lesson)

    def _fingerprint(self, submission: Submission) -> str:
        handed_in = [submission.digest, submission.problem, submission.notes, submission.companions]
        return hashlib.sha256(
            repr([handed_in, self._setting.get(submission.lesson)]).encode()
        ).hexdigest()


def _timestamp(submission: Submission) -> str | None:
    from nbgrader.utils import parse_utc

    text = submission.companions.get("timestamp.txt", b"").decode("utf-8-sig", "replace").strip()
    try:
        return text if text and parse_utc(text) else None
    except (ValueError, OverflowError):
        return None
