"""The threads that play trials side by side, each trial with a deadline."""

import contextlib
import math
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dispatchlab.errors import InputError
from dispatchlab.evals.calls import TrialOver
from dispatchlab.evals.playing import Play
from dispatchlab.evals.trials import Trial
from dispatchlab.interrupting import raise_in_thread

T = TypeVar("T")

MAX_CONCURRENCY = 1_000
SECONDS_BETWEEN_LOOKS = 0.1


@dataclass(eq=False)
class Job(Generic[T]):
    """A trial to play, and the function that keeps it once it has ended.

    Attributes:
        deadline: The time at which to give up. It is set when a thread takes the job.
        is_settled: Whether the trial has ended, or has been given up on.
    """

    play: Play
    keep: Callable[[Trial], T]
    deadline: float = math.inf
    thread_id: int | None = None
    is_settled: bool = False


class Workers:
    """A pool of threads for one run.

    Python cannot end a thread that is waiting, so one that misses its deadline is left behind,
    and a new one takes its place.

    Args:
        limit: The most trials to play at once.
        seconds: The time that each trial may take, or None for no deadline.
    """

    def __init__(self, limit: int = 1, seconds: float | None = None) -> None:
        if not 1 <= limit <= MAX_CONCURRENCY:
            raise InputError(f"The concurrency must be from 1 to {MAX_CONCURRENCY:,}.")
        if seconds is not None and not seconds > 0:
            raise InputError("The timeout must be more than 0 seconds.")
        if sys.platform == "emscripten":
            raise InputError(
                "A concurrency or a timeout needs real threads, which a browser does not have. "
                "Leave them out, or run this on your own computer."
            )
        self._limit = limit
        self._seconds = seconds or math.inf
        self._waiting: queue.SimpleQueue[Job[Any] | None] = queue.SimpleQueue()
        self._ended: queue.SimpleQueue[tuple[Job[Any], Any]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0
        self._is_interrupted = False

    def play(self, jobs: Iterator[Job[T]]) -> Iterator[T]:
        """Play the jobs, and yield what each one's `keep` returned, as they end."""
        running: list[Job[T]] = []
        try:
            while True:
                if self._is_interrupted:
                    raise KeyboardInterrupt
                while len(running) < self._limit and (job := next(jobs, None)):
                    running.append(job)
                    self._hand_out(job, len(running))
                if not running:
                    return
                self._give_up_if_late(running[0])
                try:
                    ended, kept = self._ended.get(timeout=SECONDS_BETWEEN_LOOKS)
                except queue.Empty:
                    continue
                running.remove(ended)
                if isinstance(kept, BaseException):
                    raise kept
                yield kept
        finally:
            for job in running:
                self._take_away(job, job.play.stop)
            self.close()

    def interrupt(self) -> None:
        """Make `play` raise `KeyboardInterrupt` soon. A signal's handler may call this."""
        self._is_interrupted = True

    def close(self) -> None:
        """Let each thread go once it has nothing to do."""
        self._waiting.put(None)

    def lend_this_thread(self, supervisor: threading.Thread) -> None:
        """Start the thread that calls `play`, and be the first worker until it has finished.

        A bot then runs in the thread that loaded it, as it would in a plain script.
        """
        self._threads += 1
        supervisor.start()
        self._serve()
        while supervisor.is_alive():
            supervisor.join(SECONDS_BETWEEN_LOOKS)

    def _hand_out(self, job: Job[T], running: int) -> None:
        self._waiting.put(job)
        if self._threads < running:
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        with contextlib.suppress(TrialOver):
            while job := self._waiting.get():
                self._work_on(job)
            self.close()

    def _work_on(self, job: Job[object]) -> None:
        with self._lock:
            if job.is_settled:
                return
            job.thread_id, job.deadline = threading.get_ident(), time.monotonic() + self._seconds
        outcome: object
        try:
            outcome = job.play.run(is_fitted=True)
        except BaseException as error:
            outcome = error
        with self._lock:
            was_taken_away, job.is_settled = job.is_settled, True
        if was_taken_away:
            # The exception that was sent to this thread lands here, if it has not yet.
            time.sleep(0)
            raise TrialOver
        self._report(job, outcome)

    def _report(self, job: Job[T], outcome: object) -> None:
        """Keep a trial at once, so that an interrupt cannot lose it on its way to the caller."""
        try:
            kept = job.keep(outcome) if isinstance(outcome, Trial) else outcome
        except Exception as error:
            kept = error
        self._ended.put((job, kept))

    def _give_up_if_late(self, job: Job[T]) -> None:
        if time.monotonic() >= job.deadline:
            self._take_away(job, lambda: self._report(job, job.play.give_up(self._seconds)))

    def _take_away(self, job: Job[T], end: Callable[[], None]) -> None:
        """End a job that is still open, and leave its thread behind."""
        with self._lock:
            if job.is_settled:
                return
            job.is_settled = True
            end()
            if job.thread_id is not None:
                self._threads -= 1
                # This stops a loop that would otherwise slow every later trial.
                raise_in_thread(job.thread_id, TrialOver)
