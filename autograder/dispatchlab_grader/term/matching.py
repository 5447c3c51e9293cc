"""Which students an identity's ids point to. A name can rule a student out, but never in."""

import re
from dataclasses import dataclass, field

from dispatchlab_grader.term.identity import (
    PER_ASSIGNMENT,
    Alias,
    Identity,
    Kind,
    Student,
    could_be_one_name,
    name_key,
)
from dispatchlab_grader.term.people import People

# An institution may put one and the same text in any of these.
_INSTITUTIONS = {"sis", "login", "email"}
_LASTING: tuple[Kind, ...] = ("id", "canvas", "sis", "login", "email")


@dataclass
class Matches:
    """The students who share an id with one identity.

    Attributes:
        sure: Those who have the same id in the same system.
        likely: Those who have the same text as an id of another or an unknown system.
        rivals: Those who have an id that more than one student has.
        contradicted: Those who share an id, though their name or another id says otherwise.
    """

    sure: set[str] = field(default_factory=set)
    likely: set[str] = field(default_factory=set)
    rivals: set[str] = field(default_factory=set)
    contradicted: set[str] = field(default_factory=set)


def matches_of(identity: Identity, people: People) -> Matches:
    matches = Matches()
    if identity.first_id in people.students and "course" in identity.ids:
        return Matches(sure={identity.first_id})
    for stated, value in identity.ids.items():
        kind = "id" if stated == "course" else stated
        sure, likely = set(), set()
        for student, alias in people.aliases_with(value):
            if alias.kind != kind and not _may_be_one_id(kind, alias, student):
                continue
            if _contradicts(identity, kind, student, alias):
                matches.contradicted.add(student.id)
            elif alias.kind == kind:
                sure.add(student.id)
            else:
                likely.add(student.id)
        if len(sure or likely) > 1:
            matches.rivals |= sure or likely
        elif sure:
            matches.sure |= sure
        else:
            matches.likely |= likely
    return matches


def namesakes_of(identity: Identity, people: People) -> set[str]:
    """Give the students who have an identity's name, and are not known to be someone else."""
    kinds: tuple[Kind, ...] = _LASTING if identity.is_listed else ("canvas",)
    # A learner may type their name where their id is asked for.
    name = identity.name or identity.ids.get("id", "")
    return {
        student.id
        for student in people.named(name)
        if not any(
            _differs(identity, student, kind) and (kind != "id" or student.is_listed)
            for kind in kinds
        )
    }


def listed_within(typed: str, people: People) -> set[str]:
    """Give the students on the roster whose id is a word of this one, as in `ada_final`."""
    words = set(re.split(r"[-_ @]", typed.casefold())) | {typed.casefold()}
    return {
        student.id
        for student in people.students.values()
        if student.is_listed
        for alias in student.aliases
        if alias.kind not in PER_ASSIGNMENT and alias.value.casefold().partition("@")[0] in words
    }


def _may_be_one_id(kind: Kind, alias: Alias, student: Student) -> bool:
    if alias.kind in PER_ASSIGNMENT:
        return kind == "id" and alias.value == student.id
    return "id" in (kind, alias.kind) or {kind, alias.kind} <= _INSTITUTIONS


def _contradicts(identity: Identity, kind: Kind, student: Student, alias: Alias) -> bool:
    if _differs(identity, student, "canvas"):
        return True
    is_the_same_system = kind == alias.kind
    is_moodles = "moodle" in (kind, alias.kind)
    if (is_moodles or not is_the_same_system) and _differs(identity, student, "email"):
        return True
    names = {alias.name} - {""} if is_the_same_system else student.names
    if not identity.name or not names:
        return False
    if is_moodles:
        return name_key(identity.name) not in map(name_key, names)
    if is_the_same_system and (alias.is_listed or identity.is_listed):
        return False
    return not any(could_be_one_name(identity.name, name) for name in names)


def _differs(identity: Identity, student: Student, kind: Kind) -> bool:
    theirs = student.ids_of(kind)
    return kind in identity.ids and bool(theirs) and identity.ids[kind].casefold() not in theirs
