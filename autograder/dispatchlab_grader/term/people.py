"""The course's students, found by any of their ids, and what changes when we learn more."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator

from dispatchlab.errors import InputError, suggestion
from dispatchlab_grader.term.identity import (
    PER_ASSIGNMENT,
    Alias,
    Identity,
    Student,
    name_key,
    safe_id,
)
from dispatchlab_grader.term.store import Term


class People:
    """The students of a term. Change them only through this, which keeps its indexes true."""

    def __init__(self, term: Term) -> None:
        self._term = term
        self.students = term.students
        self._by_value: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for student in self.students.values():
            self._index(student)

    @property
    def has_roster(self) -> bool:
        return any(student.is_listed for student in self.students.values())

    def aliases_with(self, value: str) -> Iterator[tuple[Student, Alias]]:
        for student in self._found(self._by_value, value.casefold()):
            for alias in student.aliases:
                if alias.value.casefold() == value.casefold():
                    yield student, alias

    def named(self, name: str) -> list[Student]:
        return self._found(self._by_name, name_key(name))

    def meant_by(self, typed: str) -> list[str]:
        """List the students whom an instructor could mean by an id or an alias."""
        if typed in self.students:
            return [typed]
        lasting = (
            student.id
            for student, alias in self.aliases_with(typed)
            if alias.kind not in PER_ASSIGNMENT
        )
        return list(dict.fromkeys(lasting))

    def find(self, typed: str) -> Student:
        """Find the one student who has this id, alias or name."""
        found = self.meant_by(typed) or [student.id for student in self.named(typed)]
        if len(found) > 1:
            raise InputError(f"{typed} could be {' or '.join(found)}. Give one of those ids.")
        if not found:
            raise InputError(f"There is no student {typed!r}.{suggestion(typed, self.students)}")
        return self.students[found[0]]

    def add(self, identity: Identity) -> Student:
        """Add a student under their first id, or a free form of it if another student has that."""
        wanted, copies = safe_id(identity.first_id), 1
        while "course" not in identity.ids and self._is_taken(wanted):
            copies += 1
            wanted = f"{safe_id(identity.first_id)}-{copies}"
        aliases = [] if wanted == identity.first_id else [Alias("id", wanted)]
        self.students[wanted] = Student(wanted, aliases)
        self.learn(self.students[wanted], identity)
        return self.students[wanted]

    def learn(self, student: Student, identity: Identity) -> None:
        """Give a student the ids of an identity, and its name unless a roster gave a better one."""
        with self._changing(student):
            for kind, value in identity.ids.items():
                alias = Alias("id" if kind == "course" else kind, value, identity.name)
                alias.is_listed = identity.is_listed
                if alias not in student.aliases:
                    student.aliases.append(alias)
            # Canvas runs the words of a name together in its downloads.
            has_a_full_name = identity.is_listed or "canvas" not in identity.ids
            if identity.name and has_a_full_name and (identity.is_listed or not student.name):
                if name_key(identity.name) != name_key(student.name) or identity.last_name:
                    student.first_name, student.last_name = identity.first_name, identity.last_name
                student.name = identity.name
            student.email = identity.ids.get("email", student.email)
            student.is_listed |= identity.is_listed

    def unlearn(self, student: Student, identity: Identity) -> None:
        """Take from a student the ids that came with this identity."""
        with self._changing(student):
            student.aliases = [
                alias
                for alias in student.aliases
                if (identity.ids.get(alias.kind), identity.name) != (alias.value, alias.name)
            ]

    def merge(self, ids: list[str]) -> Student:
        """Make several students one, under the id that the course has known longest."""
        kept, *others = (self.students[known] for known in self.students if known in ids)
        for other in others:
            with self._changing(kept):
                kept.aliases += [*other.aliases, Alias("id", other.id)]
                if other.name and (not kept.name or other.is_listed > kept.is_listed):
                    kept.name = other.name
                    kept.first_name, kept.last_name = other.first_name, other.last_name
                kept.email = kept.email or other.email
                kept.is_listed |= other.is_listed
            self._hand_over(other.id, kept.id)
            self._term.merges[other.id] = kept.id
            del self.students[other.id]
        return kept

    def remove(self, student: str) -> None:
        """Forget a student and their attempts. Handing in their work again brings them back."""
        for attempt in self._term.attempts.values():
            if student in attempt.students:
                self._term.disown(attempt, student)
        for key, sender in self._term.senders.items():
            if sender.students == [student]:
                del self._term.senders[key]
            elif student in sender.students:
                sender.students.remove(student)
                self._term.senders[key] = sender
        del self.students[student]
        self._term.merges[student] = ""

    def drop_those_with_no_id(self, students: list[str]) -> None:
        for student in students:
            if not self.students[student].aliases:
                self.remove(student)

    def _is_taken(self, wanted: str) -> bool:
        """Say whether an id is in use. Some file systems take `Ada` and `ada` for one folder."""
        alike = {
            student.id.casefold() for student in self._found(self._by_value, wanted.casefold())
        }
        return wanted.casefold() in alike or wanted in self.students or wanted in self._term.merges

    def _hand_over(self, old: str, new: str) -> None:
        def replaced(students: list[str]) -> list[str]:
            return list(dict.fromkeys(new if student == old else student for student in students))

        for attempt in self._term.attempts.values():
            if old in attempt.students:
                attempt.students = replaced(attempt.students)
                self._term.save(attempt)
        for key, sender in self._term.senders.items():
            if old in sender.students:
                sender.students = replaced(sender.students)
                self._term.senders[key] = sender

    @contextlib.contextmanager
    def _changing(self, student: Student) -> Iterator[None]:
        for name in student.names:
            self._by_name[name_key(name)].discard(student.id)
        yield
        self.students[student.id] = student
        self._index(student)

    def _index(self, student: Student) -> None:
        for alias in student.aliases:
            self._by_value[alias.value.casefold()].add(student.id)
        for name in student.names:
            self._by_name[name_key(name)].add(student.id)

    def _found(self, index: dict[str, set[str]], key: str) -> list[Student]:
        ids = sorted(index.get(key, ())) if key else []
        return [self.students[known] for known in ids if known in self.students]
