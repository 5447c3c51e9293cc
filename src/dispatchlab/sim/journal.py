"""The record of each request that a simulator got."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

from dispatchlab.wording import counted

MAX_ENTRIES = 10_000
MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Entry:
    """One request that a simulator got, and how it was answered.

    Attributes:
        fixture: The name of the fixture that answered.
        phase: For a workflow, 1 if it sent its calls and 2 if it sent its response.
        rule: The provider's rule that the request broke.
        fault: The kind of fault that was put into the answer.
        used_fixture_result: Whether the fixture's own result stood in for an empty one.
    """

    api: str
    body: Any
    status: int
    fixture: str | None = None
    phase: int | None = None
    rule: str | None = None
    error: str | None = None
    fault: str | None = None
    used_fixture_result: bool = False


class Journal(Sequence[Entry]):
    """The list of a simulator's latest requests, oldest first.

    Attributes:
        dropped: How many older entries were let go to save memory. Assertions still count them.
    """

    def __init__(self) -> None:
        self.dropped = 0
        self._entries: deque[Entry] = deque()
        self._sizes: deque[int] = deque()
        self._bytes = 0
        self._matches: Counter[str] = Counter()
        self._phases: Counter[tuple[str, int | None]] = Counter()
        self._completed: Counter[str] = Counter()
        self._first_rejection: Entry | None = None

    def add(self, entry: Entry, size: int) -> None:
        """Add the entry for a request of `size` bytes, and drop the oldest past the limits."""
        self._entries.append(entry)
        self._sizes.append(size)
        self._bytes += size
        while len(self._entries) > MAX_ENTRIES or self._bytes > MAX_BYTES:
            self._entries.popleft()
            self._bytes -= self._sizes.popleft()
            self.dropped += 1
        if entry.fixture is not None:
            self._matches[entry.fixture] += 1
        if entry.fixture is not None and entry.status == 200:
            self._phases[entry.fixture, entry.phase] += 1
            if entry.phase == 2 and self._completed[entry.fixture] < self._phases[entry.fixture, 1]:
                self._completed[entry.fixture] += 1
        if entry.rule and self._first_rejection is None:
            self._first_rejection = entry

    def assert_fixture_matched(self, name: str, times: int | None = None) -> None:
        """Assert that the fixture answered exactly `times` requests, or at least one."""
        count = self._matches[name]
        if not _is_as_often(count, times):
            wanted = "at least 1" if times is None else times
            raise AssertionError(
                f"{name!r} matched {counted(count, 'request')}, not {wanted}. "
                f"Matched: {dict(self._matches)}"
            )

    def assert_workflow_completed(self, name: str, times: int | None = None) -> None:
        """Assert that a workflow sent calls and then its response: `times`, or at least once."""
        started, ended = self._phases[name, 1], self._phases[name, 2]
        completed = self._completed[name]
        if not _is_as_often(completed, times):
            raise AssertionError(
                f"The workflow {name!r} ran to its end {counted(completed, 'time')}: "
                f"phase 1 ran {counted(started, 'time')} "
                f"and phase 2 ran {counted(ended, 'time')}."
            )

    def assert_no_rejections(self) -> None:
        """Assert that no request broke one of the provider's rules."""
        if entry := self._first_rejection:
            raise AssertionError(f"A request broke rule {entry.rule}. {entry.error}")

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        return list(self)[index] if isinstance(index, slice) else self._entries[index]

    def __iter__(self) -> Iterator[Entry]:
        return iter(list(self._entries))

    def __len__(self) -> int:
        return len(self._entries)


def _is_as_often(count: int, times: int | None) -> bool:
    return count > 0 if times is None else count == times
