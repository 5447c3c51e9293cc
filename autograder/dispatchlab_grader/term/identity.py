"""What a file or a roster's row says about whose it is, and the student that it turns out to be."""

import difflib
import functools
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

# `id` is an id from no known system, such as a folder's name. `course` is one from the course's
# own `submitted`. `moodle` and `anonymous` are made anew for each assignment.
Kind = Literal["id", "course", "canvas", "sis", "login", "email", "moodle", "anonymous"]
PER_ASSIGNMENT = ("moodle", "anonymous")


@dataclass
class Identity:
    """All that one source says about a person.

    Attributes:
        ids: Their ids. A new student is known by the first.
        name: Their name, as well as the source gives it.
        is_listed: Whether the source is a row of a roster, and not something handed in.
        group: The Moodle group in which that row puts them.
        doubt: With no ids, why the source does not say who it is.
    """

    ids: dict[Kind, str] = field(default_factory=dict)
    name: str = ""
    first_name: str = ""
    last_name: str = ""
    is_listed: bool = False
    group: str = ""
    doubt: str = ""

    @property
    def first_id(self) -> str:
        return next(iter(self.ids.values()), "")

    @property
    def key(self) -> str:
        """A text that is equal for two sources only if they say the same."""
        return repr([self.ids, self.name, self.is_listed, self.doubt])


@dataclass
class Sender:
    """One identity that the course has met, and who that is.

    Attributes:
        number: How the instructor refers to it.
        label: The file or the row in which it was met.
        batch: The download or the roster that held it. Two ids in one batch are two people.
        students: Who it is: one student, the members of a group, or nobody while that is open.
        is_settled: Whether the instructor said so. With no students, it is to be left out.
        question: While it is open, why. Empty if it only waits for another open question.
        candidates: The students who it might be.
    """

    number: int
    identity: Identity
    label: str
    batch: int
    students: list[str] = field(default_factory=list)
    is_settled: bool = False
    question: str = ""
    candidates: list[str] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return not self.students and not self.is_settled


@dataclass
class Alias:
    """One id of a student, with the name that came with it."""

    kind: Kind
    value: str
    name: str = ""
    is_listed: bool = False


@dataclass
class Student:
    """One person in the course, under the id by which the course first knew them."""

    id: str
    aliases: list[Alias] = field(default_factory=list)
    name: str = ""
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    is_listed: bool = False
    is_in_gradebook: bool = False

    def ids_of(self, kind: Kind) -> set[str]:
        return {alias.value.casefold() for alias in self.aliases if alias.kind == kind}

    @property
    def names(self) -> set[str]:
        return {self.name, *(alias.name for alias in self.aliases)} - {""}


def safe_id(name: str) -> str:
    """Make an id fit to be a folder's name, as it will be."""
    printable = re.sub(r"[\x00-\x1f/\\\ud800-\udfff]", "_", unicodedata.normalize("NFC", name))
    return printable.strip(" .").encode()[:200].decode(errors="ignore") or "_"


@functools.cache
def name_key(name: str) -> str:
    """Give one text for `Zoë Li`, `Li, Zoe` and Canvas's `lizoe`."""
    letters = _letters(name)
    return min((letters[cut:] + letters[:cut] for cut in range(len(letters))), default="")


def could_be_one_name(first: str, second: str) -> bool:
    """Say whether two names share enough for a nickname or a marriage to explain the rest."""
    one, other = _letters(first), _letters(second)
    shared = difflib.SequenceMatcher(a=one, b=other).find_longest_match().size
    return name_key(first) == name_key(second) or shared >= min(3, len(one), len(other))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))[:200]
