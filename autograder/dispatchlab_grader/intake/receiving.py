"""Takes hand-ins into the term as attempts, and gives each to the students who sent it."""

import hashlib
from collections import defaultdict
from datetime import tzinfo

from dispatchlab_grader.intake.sorting import HandIn
from dispatchlab_grader.intake.submissions import Submission
from dispatchlab_grader.term.attempts import Attempt
from dispatchlab_grader.term.identity import PER_ASSIGNMENT, Identity, Sender, name_key
from dispatchlab_grader.term.people import People
from dispatchlab_grader.term.resolving import resolve
from dispatchlab_grader.term.store import Term


class Reception:
    """The way by which all rosters' rows and all work come into a term.

    Attributes:
        handed_in: The numbers of the attempts that this command was given, new or seen before.
        new: Those that it added.
        groups_just_listed: The Moodle groups of a worksheet that this command was given.
    """

    def __init__(self, term: Term, people: People, zone: tzinfo) -> None:
        self._term = term
        self._people = people
        self._zone = zone
        self.handed_in: set[int] = set()
        self.new: set[int] = set()
        self.groups_just_listed: set[str] = set()

    def meet(self, identity: Identity, label: str, batch: int, key: str = "") -> str:
        """Note that an identity was met, so that who it is will be decided anew. Give its key."""
        key = key or identity.key
        sender = self._term.senders.get(key)
        if sender is None:
            sender = Sender(self._term.next_number("senders"), identity, label, batch)
        elif not sender.is_settled:
            sender = Sender(sender.number, identity, label, batch)
        sender.batch = batch
        self._term.senders[key] = sender
        return key

    def receive(self, hand_ins: list[HandIn], source: str) -> None:
        """Keep each submission of one download, unless its sender has handed it in before."""
        batch, earlier = self._term.next_number("batches"), defaultdict(list)
        for attempt in self._term.attempts.values():
            earlier[attempt.sender].append(attempt)
        for hand_in in hand_ins:
            label = _located(hand_in.submissions[-1], source)
            key = self.meet(hand_in.identity, label, batch, _key_of(hand_in))
            group = name_key(hand_in.identity.name)
            for submission in hand_in.submissions:
                attempt = _as_an_attempt(submission, key, source, batch)
                self._doubt_its_zone(attempt, submission.unknown_zone)
                attempt.assignment = attempt.assignment or _implied(hand_in.identity, earlier[key])
                if (same := self._same_as(attempt, earlier[key])) is None:
                    same = self._keep(attempt, submission)
                    earlier[key].append(same)
                elif "moodle" in hand_in.identity.ids and group in self.groups_just_listed:
                    # The worksheet that comes with a group's work says whose it is, anew.
                    same.students = []
                    self._term.save(same)
                self.handed_in.add(same.number)

    def attribute(self) -> None:
        """Decide who the open senders are, and give them the attempts that are nobody's yet."""
        resolve(self._term, self._people, self.groups_just_listed)
        work = defaultdict(list, self._term.work())
        arrived = [attempt for attempt in self._term.attempts.values() if not attempt.students]
        for attempt in arrived:
            students = self._term.senders[attempt.sender].students
            for student in students:
                theirs = work[student, attempt.assignment]
                if same := self._same_as(attempt, theirs):
                    self.handed_in |= {same.number} if attempt.number in self.handed_in else set()
                elif not _was_passed_over(attempt, arrived, theirs):
                    attempt.students.append(student)
                    theirs.append(attempt)
                    self._term.save(attempt)
            if students and not attempt.students:
                del self._term.attempts[str(attempt.number)]

    def _doubt_its_zone(self, attempt: Attempt, stated: str) -> None:
        """A name such as `PST` is several zones'. It is taken for the course's own."""
        if stated and attempt.time and stated != self._zone.tzname(attempt.time):
            attempt.notes.append(f"Its time is in {stated}, and was taken to be in {self._zone}.")
            attempt.needs_a_look = True

    def _same_as(self, new: Attempt, earlier: list[Attempt]) -> Attempt | None:
        """Find the attempt that this one is a copy of, and tell it what the copy knows.

        The same file at two known moments is two attempts, since another may lie between them.
        """
        copies = [
            old
            for old in earlier
            if _has_the_same_files(old, new)
            and _agree(old.assignment or None, new.assignment or None)
            and _agree(old.attachment, new.attachment)
            and _agree(old.time_in(self._zone), new.time_in(self._zone))
        ]
        if not copies:
            return None
        same = copies[-1]
        same.time, same.secret = same.time or new.time, same.secret or new.secret
        same.attachment = same.attachment or new.attachment
        same.is_marked_late |= new.is_marked_late
        self._term.save(same)
        return same

    def _keep(self, attempt: Attempt, submission: Submission) -> Attempt:
        term = self._term
        attempt.number, attempt.essence = term.next_number("attempts"), submission.essence()
        attempt.notebooks = {n: term.keep(file.read()) for n, file in submission.notebooks.items()}
        attempt.files = {name: term.keep(file.read()) for name, file in submission.files.items()}
        term.save(attempt)
        self.new.add(attempt.number)
        return attempt


def _has_the_same_files(old: Attempt, new: Attempt) -> bool:
    return old.digest == new.digest or (old.is_migrated and old.notebooks == new.notebooks)


def _was_passed_over(new: Attempt, arrived: list[Attempt], earlier: list[Attempt]) -> bool:
    """Say whether format 1 saw this version beside the one that it kept, and noted its name."""
    label = new.source.partition("/")[2]
    return any(
        old.is_migrated
        and any(label in note for note in old.notes)
        and any((other.batch, other.notebooks) == (new.batch, old.notebooks) for other in arrived)
        for old in earlier
    )


def _implied(identity: Identity, earlier: list[Attempt]) -> str:
    """Give the assignment of an unreadable file, if its sender's id was made for just one."""
    sent = {attempt.assignment for attempt in earlier} - {""}
    return sent.pop() if len(sent) == 1 and identity.ids.keys() & set(PER_ASSIGNMENT) else ""


def _agree(one: object, other: object) -> bool:
    return one is None or other is None or one == other


def _key_of(hand_in: HandIn) -> str:
    """Work that names nobody is known again by its file's name and its content."""
    if hand_in.identity.ids:
        return hand_in.identity.key
    parts = [(each.label, each.digest, each.time) for each in hand_in.submissions]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _located(submission: Submission, source: str) -> str:
    is_the_file_itself = submission.label.partition("/")[0] == source
    return submission.label if is_the_file_itself else f"{source}/{submission.label}"


def _as_an_attempt(submission: Submission, sender: str, source: str, batch: int) -> Attempt:
    return Attempt(
        number=0,
        sender=sender,
        students=[],
        assignment=submission.assignment,
        source=_located(submission, source),
        batch=batch,
        damaged=submission.damaged,
        digest=submission.digest,
        time=submission.time,
        attachment=submission.attachment,
        is_marked_late=submission.is_marked_late,
        secret=submission.secret,
        notes=submission.notes,
        needs_a_look=submission.needs_a_look,
    )
