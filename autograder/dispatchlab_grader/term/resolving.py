"""Decides who each open sender is, or else words the question for the instructor."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from dispatchlab_grader.term.identity import PER_ASSIGNMENT, Identity, Sender, name_key
from dispatchlab_grader.term.matching import Matches, listed_within, matches_of, namesakes_of
from dispatchlab_grader.term.people import People
from dispatchlab_grader.term.store import Term

_GROUP = re.compile(r"\b(group|team|gruppe|groupe|grupo|[ée]quipe|equipo|groep)(\b|\d)", re.I)
_WORKSHEET = "Give this assignment's grading worksheet with --moodle."


def resolve(term: Term, people: People, groups_just_listed: Collection[str]) -> None:
    """Settle each open sender that can be settled without a guess."""
    waiting = {key: sender for key, sender in term.senders.items() if sender.is_open}
    resolver = _Resolver(term, people, groups_just_listed)
    # Rows come first, since they say most. Nobody is added while an id can still be matched.
    for is_listed in (True, False):
        senders = [sender for sender in waiting.values() if sender.identity.is_listed == is_listed]
        while resolver.match([sender for sender in senders if sender.is_open]):
            pass
        resolver.add_or_ask([sender for sender in senders if sender.is_open])
    for key, sender in waiting.items():
        term.senders[key] = sender


def bind(sender: Sender, student: str, people: People) -> None:
    """Record that a sender is this student, who gains its ids."""
    identity = sender.identity
    if identity.is_listed and "moodle" in identity.ids:
        # A participant's number is whoever the newest worksheet says.
        for other, _ in list(people.aliases_with(identity.ids["moodle"])):
            only_it = Identity({"moodle": identity.ids["moodle"]}, identity.name)
            people.unlearn(other, only_it)
    people.learn(people.students[student], identity)
    sender.students, sender.question, sender.candidates = [student], "", []


class _Resolver:
    """One pass over the open senders."""

    def __init__(self, term: Term, people: People, groups_just_listed: Collection[str]) -> None:
        self._groups_just_listed = groups_just_listed
        self._term = term
        self._people = people
        self._spellings: dict[object, set[str]] = defaultdict(set)
        for sender in term.senders.values():
            typed = sender.identity.first_id
            self._spellings[sender.batch, typed.casefold()].add(typed)

    def match(self, senders: list[Sender]) -> bool:
        """Bind each sender whose ids point to one person. Say whether there was any."""
        taken, open_ids = self._taken(), self._ids_of_open_rows()
        claims = Counter(
            (sender.batch, student)
            for sender in senders
            if sender.identity.is_listed
            for student in self._claimed_by(sender)
        )
        for sender in senders:
            if (members := self._members_of(sender)) is not None:
                sender.students = members
                continue
            if self._waits_for_a_row(sender, open_ids):
                continue
            matches = self._matches_of(sender)
            unclaimed = {s for s in matches.likely if claims[sender.batch, s] < 2}
            found = matches.sure | (unclaimed - taken[self._company(sender)])
            if found and not self._are_two_people(found):
                student = self._people.merge(list(found)).id if len(found) > 1 else found.pop()
                bind(sender, student, self._people)
                taken[self._company(sender)].add(student)
        return not all(sender.is_open for sender in senders)

    def add_or_ask(self, senders: list[Sender]) -> None:
        """Make a student of each sender who can be nobody that the course knows."""
        taken, open_ids = self._taken(), self._ids_of_open_rows()
        has_roster = self._people.has_roster
        for sender in senders:
            identity, others = sender.identity, taken[self._company(sender)]
            matches = self._matches_of(sender)
            if len(matches.sure) == 1 and not identity.is_listed:
                bind(sender, matches.sure.pop(), self._people)
                continue
            sender.question, candidates = self._question(sender, matches, others, has_roster)
            sender.candidates = sorted(candidates)
            if self._waits_for_a_row(sender, open_ids) or self._members_of(sender) is not None:
                sender.question = ""
            elif not sender.question:
                bind(sender, self._people.add(identity).id, self._people)
                others.update(sender.students)

    def _question(
        self, sender: Sender, matches: Matches, others: set[str], has_roster: bool
    ) -> tuple[str, set[str]]:
        """Say why a sender cannot be taken for a new student, and who it might be."""
        identity = sender.identity
        is_from_moodle = "moodle" in identity.ids and not identity.is_listed
        advice = f" {_WORKSHEET}" if is_from_moodle else ""
        if not identity.ids:
            return identity.doubt, set()
        if sharing := matches.sure | ((matches.likely | matches.rivals) - others):
            return f"Its id could be that of {self._listed(sharing)}, or of another.", sharing
        if is_from_moodle and name_key(identity.name) in self._term.groups:
            return f"The group {identity.name} may have other members this time.{advice}", set()
        if is_from_moodle and _GROUP.search(identity.name):
            return f"{identity.name} may be a group, and not a person.{advice}", set()
        if namesakes := namesakes_of(identity, self._people) - others:
            return f"It has a new id, and the name of {self._listed(namesakes)}.{advice}", namesakes
        named = {student.id for student in self._people.named(identity.name)}
        if twins := (matches.contradicted & named) - others:
            return f"It has an id and the name of {self._listed(twins)}, but differs.", twins
        if identity.is_listed or "course" in identity.ids:
            return "", set()
        if has_roster and (within := listed_within(identity.ids.get("id", ""), self._people)):
            return f"Its id is not on the roster, but is like {self._listed(within)}.", within
        if matches.contradicted:
            owners = self._listed(matches.contradicted)
            return f"It has the id of {owners}, but another name.{advice}", set()
        if identity.ids.keys() & set(PER_ASSIGNMENT):
            could_be_anyone = not identity.name and set(self._people.students) - others
            if has_roster or could_be_anyone:
                return f"Its id holds for one assignment only, and is not known.{advice}", set()
        return "", set()

    def _matches_of(self, sender: Sender) -> Matches:
        """Match a sender's ids. If one download has both `Bo` and `bo`, they may be two people."""
        typed, matches = sender.identity.first_id, matches_of(sender.identity, self._people)
        if sender.identity.is_listed or len(self._spellings[sender.batch, typed.casefold()]) < 2:
            return matches
        exact = {s.id for s, alias in self._people.aliases_with(typed) if alias.value == typed}
        if len(exact) == 1 or "course" in sender.identity.ids:
            return Matches(sure=exact)
        return Matches(rivals=matches.sure | matches.likely | matches.rivals)

    def _claimed_by(self, sender: Sender) -> set[str]:
        matches = self._matches_of(sender)
        return matches.sure | matches.likely

    def _members_of(self, sender: Sender) -> list[str] | None:
        """Give the members of the group that a sender is, none until all are known, or None."""
        identity, name = sender.identity, name_key(sender.identity.name)
        group = self._term.groups.get(name)
        if group is None or identity.is_listed or "moodle" not in identity.ids:
            return None
        rows = [self._term.senders[key] for key in group.rows if key in self._term.senders]
        if any(row.is_open for row in rows):
            return []
        theirs = (a for a in self._term.attempts.values() if a.sender == identity.key)
        lessons = {attempt.assignment for attempt in theirs if not attempt.students} - {""}
        is_fresh = group.lessons is None or name in self._groups_just_listed
        if not is_fresh and not lessons <= set(group.lessons or ()):
            return None
        group.lessons = sorted({*(group.lessons or ()), *lessons})
        self._term.groups[name] = group
        return list(dict.fromkeys(student for row in rows for student in row.students))

    def _ids_of_open_rows(self) -> set[tuple[str, str]]:
        rows = (s for s in self._term.senders.values() if s.is_open and s.identity.is_listed)
        return {pair for row in rows for pair in row.identity.ids.items()}

    @staticmethod
    def _waits_for_a_row(sender: Sender, open_ids: set[tuple[str, str]]) -> bool:
        identity = sender.identity
        return not identity.is_listed and not open_ids.isdisjoint(identity.ids.items())

    def _are_two_people(self, students: set[str]) -> bool:
        accounts = [self._people.students[student].ids_of("canvas") for student in students]
        return sum(map(bool, accounts)) > 1

    def _taken(self) -> dict[object, set[str]]:
        """Give the students that each company of senders has been found to hold."""
        taken: dict[object, set[str]] = defaultdict(set)
        for sender in self._term.senders.values():
            taken[self._company(sender)].update(sender.students)
        return taken

    @staticmethod
    def _company(sender: Sender) -> object:
        """Give a key that is equal for senders who are certainly different people."""
        kind = next(iter(sender.identity.ids), "")
        # One person may well be in one folder twice, under a login and under an email address.
        is_a_systems = bool(sender.identity.name) or kind in ("canvas", *PER_ASSIGNMENT)
        is_one_each = sender.identity.is_listed or is_a_systems
        return (sender.batch, kind) if is_one_each else sender.number

    def _listed(self, students: Iterable[str]) -> str:
        found = (self._people.students[student] for student in sorted(students))
        return " or ".join(f"{s.id} ({s.name})" if s.name else s.id for s in found)
