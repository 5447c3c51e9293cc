"""Grades each attempt that needs it, several at a time, and stores the marks that count."""

import asyncio
import hashlib
import sys
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from dispatchlab.errors import InputError
from dispatchlab.running import sandbox
from dispatchlab.running.launcher import Launcher
from dispatchlab_grader.course.assignments import load_assignment
from dispatchlab_grader.gradebook.folders import companions, keep_as_autograded, keep_as_submitted
from dispatchlab_grader.gradebook.manual import remember_judged
from dispatchlab_grader.grader import STALLED, Graded, Grader
from dispatchlab_grader.intake.files import File
from dispatchlab_grader.intake.submissions import Submission
from dispatchlab_grader.office import Office
from dispatchlab_grader.term.attempts import Attempt, counting
from dispatchlab_grader.term.records import Record
from dispatchlab_grader.term.store import pair_key

ProgressBar = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


@dataclass
class _Task:
    """One attempt to grade, and the students in whose gradebook rows its marks are to stand."""

    attempt: Attempt
    students: list[str] = field(default_factory=list)


class Grading:
    """The grading that one command does."""

    def __init__(self, office: Office, launcher: Launcher) -> None:
        self._office = office
        self._term = office.term
        self._launcher = launcher
        self._graders: dict[object, Grader] = {}
        self._work = office.term.work()
        self._in_the_gradebook = office.gradebook.submitted()

    def run(self, jobs: int, progress_bar: ProgressBar) -> set[int]:
        """Bring all marks up to date, and give the numbers of the attempts that were graded."""
        tasks = self._tasks()
        graders = list(dict.fromkeys(self._grader(task.attempt) for task in tasks))
        if tasks:
            self._warn_of_gaps(graders)
            notebooks = (n for grader in graders for n in grader.assignment.notebooks.values())
            self._launcher.warm_up([notebook.handout for notebook in notebooks])
            with progress_bar("Grading", len(tasks)) as show:
                asyncio.run(self._do_all(tasks, jobs, show))
        return {task.attempt.number for task in tasks}

    def _tasks(self) -> list[_Task]:
        tasks: dict[int, _Task] = {}
        for (student, assignment), attempts in self._work.items():
            entry = self._term.entry(student, assignment)
            counts = counting(attempts, entry, self._office.policy.zone)
            if counts is None or assignment not in self._office.handouts:
                continue
            # Each of the others is graded once, so that the instructor can choose by its marks.
            marked = {a.essence for a in attempts if str(a.number) in self._term.records}
            for attempt in attempts:
                if attempt.notebooks and attempt.essence not in {*marked, counts.essence}:
                    tasks.setdefault(attempt.number, _Task(attempt))
                    marked.add(attempt.essence)
            if entry.stored_as != self._fingerprint(counts) or not self._has_files(student, counts):
                tasks.setdefault(counts.number, _Task(counts)).students.append(student)
        return list(tasks.values())

    def _has_files(self, student: str, attempt: Attempt) -> bool:
        folder = self._office.course.config.folder_of("autograded", attempt.assignment, student)
        return all((folder / f"{name}.ipynb").exists() for name in attempt.notebooks)

    def _grader(self, attempt: Attempt) -> Grader:
        key = attempt.assignment, attempt.cell_seconds, attempt.is_isolated
        if key not in self._graders:
            assignment = load_assignment(self._office.course, self._office.gradebook, *key)
            self._graders[key] = Grader(assignment, self._launcher)
        return self._graders[key]

    def _fingerprint(self, attempt: Attempt) -> str:
        time, setting = attempt.time_in(self._office.policy.zone), self._grader(attempt).assignment
        return hashlib.sha256(f"{attempt.number} {time} {setting.digest}".encode()).hexdigest()

    async def _do_all(self, tasks: list[_Task], jobs: int, show: Callable[[int], None]) -> None:
        waiting, finished = iter(tasks), 0

        async def work() -> None:
            nonlocal finished
            for task in waiting:
                graded = await self._grade(task.attempt)
                for student in task.students if graded.record.notebooks else ():
                    self._store(student, task.attempt, graded)
                self._term.records[str(task.attempt.number)] = graded.record
                self._term.commit()
                finished += 1
                show(finished)

        await asyncio.gather(*(work() for _ in range(jobs)))

    async def _grade(self, attempt: Attempt) -> Graded:
        def files(digests: dict[str, str]) -> dict[str, File]:
            paths = {name: self._term.path_of(digest) for name, digest in digests.items()}
            return {name: File(name, 0, path.read_bytes) for name, path in paths.items()}

        submission = Submission(
            attempt.assignment, attempt.source, files(attempt.notebooks), attempt.damaged,
            files(attempt.files),
        )  # fmt: skip
        try:
            graded = await self._grader(attempt).grade(submission)
        except (InputError, OSError):
            raise
        except Exception as error:
            failure = f"{attempt.source}: the grader failed on it, with {error!r:.300}."
            return Graded(Record(flags=[failure]))
        graded.record.fingerprint = self._fingerprint(attempt)
        return graded

    def _store(self, student: str, attempt: Attempt, graded: Graded) -> None:
        term, gradebook, course = self._term, self._office.gradebook, self._office.course
        pair, record = (student, attempt.assignment), graded.record
        entry = term.entry(*pair)
        time = attempt.time_in(self._office.policy.zone) if attempt.can_be_late else None
        is_first = attempt is self._work[pair][0]
        if pair in self._in_the_gradebook:
            standings = gradebook.standings(student)[pair]
            # Marks from before we came are for the first attempt that we saw.
            judged = term.attempts.get(str(entry.stored)) or (attempt if is_first else None)
            before = term.record_of(entry.stored) or (record if judged else Record())
            remember_judged(entry, standings, before, judged.essence if judged else "")
            entry.stored_as = ""
            term.entries[pair_key(*pair)] = entry
            term.commit()
        keep_as_submitted(course, term, student, attempt, time)
        folder = course.config.folder_of("autograded", attempt.assignment, student)
        files = graded.files | companions(time, attempt.secret)
        keep_as_autograded(folder, graded.autograded, files)
        gradebook.store(*pair, record, is_flagged=bool(record.flags or attempt.needs_a_look))
        # A time that came from elsewhere stays, for as long as the work does.
        replaces_other_work = entry.stored != attempt.number and not is_first
        if replaces_other_work or any(each.time for each in self._work[pair]):
            gradebook.set_timestamp(*pair, time)
        entry.stored = attempt.number
        entry.stored_as = "" if STALLED in record.flags else record.fingerprint
        term.entries[pair_key(*pair)] = entry

    def _warn_of_gaps(self, graders: Collection[Grader]) -> None:
        unfollowed = self._office.course.config.not_followed()
        warnings = [f"{name} in nbgrader_config.py is not followed." for name in unfollowed]
        if gaps := sandbox.gaps():
            warnings.append(f"on this machine a submission could {' and '.join(gaps)}.")
        for assignment in (grader.assignment for grader in graders):
            kernels = {notebook.other_kernel for notebook in assignment.notebooks.values()} - {""}
            if kernels or not assignment.is_isolated:
                where = f", in the kernel {' and '.join(sorted(kernels))}" if kernels else ""
                warnings.append(
                    f"{assignment.name} runs without isolation{where}. A submission could read "
                    "and write your files and use the network."
                )
        for warning in warnings:
            print(f"Warning: {warning}", file=sys.stderr)
