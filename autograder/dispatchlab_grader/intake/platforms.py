"""What the names in a download from Canvas, Moodle or Blackboard say about a file."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from dispatchlab.errors import InputError
from dispatchlab_grader.intake.files import Files
from dispatchlab_grader.intake.naming import masked, person_in
from dispatchlab_grader.term.identity import Identity

# Canvas rewrites any `_1_` in a student's name, so the first two numbers are its ids.
_CANVAS = re.compile(
    r"(?P<name>.*?)_(?P<late>LATE_)?(?P<id>\d+)_(?P<attachment>[1-9]\d*)_(?P<file>.+)", re.I
)
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?anon_(?P<id>[^_]+)_(?P<attachment>[1-9]\d*)_(?P<file>.+)", re.I
)
# Canvas saves a second upload of helper.py as helper-1.py, which could not be imported.
_CANVAS_COPY = re.compile(r"-\d+(?=\.py$)")
_MOODLE = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?:file|onlinetext)(?:_(?P<file>.*))?"
)
_NO_NAME = re.compile(r"participant|teilnehmer(/in|in)?|participante", re.I)
_BLACKBOARD = re.compile(
    r"(?P<head>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)", re.I
)
_RECEIPT = re.compile(r"^Name: *(?P<name>.*) \((?P<id>[^()]+)\)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Owner:
    """Whose a handed-in file is, and what its place says about when it was handed in.

    Attributes:
        inside: The file's path among that person's own files. Empty for a platform's receipt.
        is_loose: Whether only the file's own name says whose it is.
    """

    identity: Identity
    inside: PurePosixPath
    is_loose: bool = False
    time: datetime | None = None
    attachment: int | None = None
    is_marked_late: bool = False


def on_canvas(file_name: str, names: Collection[str]) -> Owner | None:
    # In smith_2027_11_topic.ipynb, 11 belongs to the lesson's name.
    text = masked(file_name, names)
    if found := _CANVAS_ANONYMOUS.fullmatch(text):
        identity = Identity({"anonymous": found["id"]})
    elif found := _CANVAS.fullmatch(text):
        identity = Identity({"canvas": found["id"]}, file_name[: found.end("name")].casefold())
    else:
        return None
    inside = PurePosixPath(_CANVAS_COPY.sub("", file_name[found.start("file") :]))
    attachment, is_late = int(found["attachment"]), bool(found["late"])
    return Owner(identity, inside, attachment=attachment, is_marked_late=is_late)


def on_moodle(parts: tuple[str, ...]) -> Owner | None:
    if not (found := _MOODLE.fullmatch(parts[0])):
        return None
    name = "" if _NO_NAME.fullmatch(found["name"]) else found["name"]
    identity = Identity({"moodle": found["id"]}, name)
    if not found["id"]:
        identity = Identity(doubt=f"Moodle gave {name} no number, so it is a group with no name.")
    return Owner(identity, PurePosixPath(*(parts[1:] or [found["file"] or parts[0]])))


class Blackboard:
    """The names in one download, where both the title and the username may hold a `_`."""

    def __init__(
        self, files: Files, names: Collection[str], is_known: Callable[[str], bool]
    ) -> None:
        self._names = names
        self._is_known = is_known
        self._receipts: dict[str, Identity] = {}
        self._heads: set[str] = set()
        for path, file in files.items():
            if found := _BLACKBOARD.fullmatch(path.name):
                self._heads.add(found["head"])
                if not found["file"]:
                    self._read_receipt(found["head"], file.read)

    def owner_of(self, file_name: str) -> Owner | None:
        found = _BLACKBOARD.fullmatch(file_name)
        try:
            time = found and datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            return None
        if not found or not time:
            return None
        identity = self._receipts.get(found["head"]) or self._identity_in(found["head"])
        return Owner(identity, PurePosixPath(found["file"] or ""), time=time)

    def _read_receipt(self, head: str, read: Callable[[], bytes]) -> None:
        try:
            stated = _RECEIPT.search(read()[:2000].decode("utf-8-sig", errors="replace"))
        except InputError:
            return
        if stated and head.endswith(f"_{stated['id']}"):
            self._receipts[head] = Identity({"id": stated["id"]}, stated["name"].strip())

    def _identity_in(self, head: str) -> Identity:
        """Find the username in `TITLE_USERNAME`, where there is no receipt to say it."""
        # A username holds no space, and none of the names that the title may end in.
        tail = re.split(r"[ #]", masked(head, self._names))[-1]
        endings = [tail[cut.end() :] for cut in re.finditer("_", tail)]
        titles = {ending: head[: -len(ending)] for ending in endings if ending}
        known = [ending for ending in titles if self._is_known(ending)]
        after_a_name = [e for e, title in titles.items() if not person_in(title, self._names)]
        # A title that has spaces between its words has no `_` between them.
        if not after_a_name and " " in head:
            after_a_name = list(titles)[:1]
        after_a_shared_title = [
            ending
            for ending, title in titles.items()
            if len(self._heads) > 1 and all(other.startswith(title) for other in self._heads)
        ]
        by_its_form = list(titles) if len(titles) == 1 else after_a_shared_title or after_a_name
        if usernames := known[:1] + by_its_form[-1:]:
            return Identity({"id": max(usernames, key=len)})
        return Identity(doubt=f"It is not clear where the username starts in {head}.")
