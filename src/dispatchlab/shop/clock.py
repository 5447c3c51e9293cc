"""Time that passes only when asked to."""

from datetime import UTC, datetime, timedelta


class FakeClock:
    """Sleeping moves the clock and returns at once. `sleeps` lists each wait, in seconds."""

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
