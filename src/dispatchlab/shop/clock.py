"""A clock for tests, whose time passes only when it is asked to."""

from datetime import UTC, datetime, timedelta


class FakeClock:
    """A clock on which sleeping moves the time forward and returns at once.

    Attributes:
        sleeps: The length of each wait so far, in seconds.
    """

    def __init__(self, start: datetime = datetime(2026, 3, 3, 9, 0, tzinfo=UTC)) -> None:
        self._start = start
        self.sleeps: list[float] = []

    def monotonic(self) -> float:
        return sum(self.sleeps)

    def now(self) -> datetime:
        return self._start + timedelta(seconds=self.monotonic())

    def sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self.sleeps.append(seconds)

    async def async_sleep(self, seconds: float) -> None:
        self.sleep(seconds)
