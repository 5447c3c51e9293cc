"""Teaches the term the people of a sheet, and carries out what the instructor says of a sender."""

from collections import defaultdict

from dispatchlab.errors import InputError
from dispatchlab_grader.intake.receiving import Reception
from dispatchlab_grader.intake.sheets import Sheet
from dispatchlab_grader.term.identity import Identity, name_key
from dispatchlab_grader.term.people import People
from dispatchlab_grader.term.resolving import bind
from dispatchlab_grader.term.store import Group, Term

# Canvas adds this student to a course when a teacher tries the students' view.
_TEST_STUDENT = name_key("Test Student")


def learn_roster(sheet: Sheet, term: Term, people: People, reception: Reception) -> None:
    batch, groups = term.next_number("batches"), defaultdict(list)
    for _, identity in sheet.people:
        if sheet.system == "canvas" and name_key(identity.name) == _TEST_STUDENT:
            continue
        key = reception.meet(identity, f"the row of {identity.first_id} in {sheet.name}", batch)
        if identity.group:
            groups[name_key(identity.group)].append(key)
    for key, sender in term.senders.items():
        group, is_a_row = name_key(sender.identity.name), sender.identity.is_listed
        is_a_new_group = group in groups and group not in term.groups
        if is_a_new_group and "moodle" in sender.identity.ids and not is_a_row:
            people.drop_those_with_no_id(_reopen(key, term, people))
    for name, rows in groups.items():
        if name not in term.groups:
            term.groups[name] = Group(rows)
        elif _members(term.groups[name].rows, term) != _members(rows, term):
            term.groups[name] = Group(rows, lessons=[])
    reception.groups_just_listed |= groups.keys()


def _members(rows: list[str], term: Term) -> set[str]:
    """Give what tells a group's members apart in any worksheet, which their numbers do not."""
    identities = (term.senders[key].identity for key in rows if key in term.senders)
    return {each.ids.get("email") or each.ids.get("sis") or each.name for each in identities}


def settle(number: int, student: str | None, term: Term, people: People) -> None:
    """Say who a sender is, even a new student. With None, it is nobody, and is left out."""
    key = next((key for key, sender in term.senders.items() if sender.number == number), None)
    if key is None:
        raise InputError(f"There is no question {number}. report.html lists the open ones.")
    former = _reopen(key, term, people)
    sender = term.senders[key]
    if student is not None:
        is_its_own_id = student == sender.identity.first_id and student not in people.students
        found = people.find(student) if people.meant_by(student) and not is_its_own_id else None
        bind(sender, (found or people.add(Identity({"id": student}))).id, people)
    sender.is_settled = True
    term.senders[key] = sender
    people.drop_those_with_no_id(former)


def settle_by_name(term: Term, people: People) -> int:
    """Take each open sender for the one student who has its name. Give how many there were."""
    claims = defaultdict(list)
    for sender in term.senders.values():
        name = sender.identity.name or sender.identity.first_id
        namesakes = [student.id for student in people.named(name)]
        if sender.is_open and len(namesakes) == 1 and sender.candidates == namesakes:
            claims[sender.batch, namesakes[0]].append(sender.number)
    sole = {numbers[0]: student for (_, student), numbers in claims.items() if len(numbers) == 1}
    for number, student in sole.items():
        settle(number, student, term, people)
    return len(sole)


def _reopen(key: str, term: Term, people: People) -> list[str]:
    """Take back a sender's ids and attempts from whoever was given them, and say who that was."""
    sender = term.senders[key]
    former = [student for student in sender.students if student in people.students]
    for student in former:
        people.unlearn(people.students[student], sender.identity)
    for attempt in term.attempts.values():
        if attempt.sender == key:
            attempt.students = []
            term.save(attempt)
    sender.students, sender.is_settled = [], False
    term.senders[key] = sender
    return former
