"""The automatic marks of an attempt, and the reasons for them."""

from dataclasses import dataclass, field

from dispatchlab.transcript import JsonObject


@dataclass
class Mark:
    """The automatic mark of one grade cell, and the reasons for it.

    Attributes:
        exercise: The answer cell that it judges.
        score: None while it waits for the instructor.
        breaches: The `title` and the `message` of each thing that went wrong. What would give a
            hidden test away is under `private`, for the instructor alone.
        steps: The end of the run on which the first of them went wrong.
    """

    cell: str
    exercise: str
    score: float | None
    max_score: float
    is_attempted: bool
    breaches: list[dict[str, str]] = field(default_factory=list)
    steps: list[JsonObject] = field(default_factory=list)


@dataclass
class Likeness:
    """What an answer has in common with its copies.

    Attributes:
        own_tokens: How much of it was not handed to every student.
    """

    digest: str
    own_tokens: int


@dataclass
class Result:
    """The marks of one notebook, and the text of each answer that was attempted."""

    marks: list[Mark] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    likenesses: dict[str, Likeness] = field(default_factory=dict)


@dataclass
class Record:
    """The outcome of grading one attempt.

    Attributes:
        fingerprint: A hash of all that it was graded from. Empty if the grader itself failed.
        notebooks: The marks, by notebook. One that could not be read has none.
        flags: What the instructor should look at. Students are not shown these.
    """

    fingerprint: str = ""
    notebooks: dict[str, Result] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(mark.score or 0 for result in self.notebooks.values() for mark in result.marks)
