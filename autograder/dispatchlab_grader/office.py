"""An open course: all that a command needs in order to take work in, grade it and report on it."""

from dataclasses import dataclass, field

from dispatchlab.errors import InputError, suggestion
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.course.policy import POLICY_FILE, Policy
from dispatchlab_grader.gradebook.database import Gradebook
from dispatchlab_grader.intake.receiving import Reception
from dispatchlab_grader.intake.sorting import Sorter
from dispatchlab_grader.intake.submissions import Handouts
from dispatchlab_grader.term.people import People
from dispatchlab_grader.term.store import Term


@dataclass
class Office:
    """A locked course with its gradebook and its term. `pipeline.opened` gives one.

    Attributes:
        unknown_in_policy: The keys under `students` in `course.toml` that are nobody's id yet.
    """

    course: Course
    gradebook: Gradebook
    term: Term
    policy: Policy
    handouts: Handouts
    unknown_in_policy: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.people = People(self.term)
        self.reception = Reception(self.term, self.people, self.policy.zone)
        self.sorter = Sorter(self.handouts, lambda typed: bool(self.people.meant_by(typed)))

    def match_the_policy_to_people(self, is_strict: bool) -> None:
        """Put each student's own id in place of the alias that `course.toml` may call them by.

        Without a roster, an unknown id may be that of a student who has handed in nothing yet.
        """
        path, by_id = self.course.folder / POLICY_FILE, {}
        for typed, theirs in self.policy.students.items():
            meant = self.people.meant_by(typed)
            if not meant and is_strict and self.people.has_roster:
                advice = suggestion(typed, self.people.students)
                raise InputError(f"{path}: students.{typed}: the roster has no such id.{advice}")
            if len(meant) > 1:
                raise InputError(f"{path}: students.{typed}: that could be {' or '.join(meant)}.")
            if meant and meant[0] in by_id:
                raise InputError(f"{path}: students.{typed}: {meant[0]} has a table already.")
            if meant:
                by_id[meant[0]] = theirs
            else:
                self.unknown_in_policy.append(typed)
        self.policy = self.policy.model_copy(update={"students": by_id})
