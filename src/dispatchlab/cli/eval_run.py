"""The course of one `dispatchlab eval`: it plays, saves as it goes, reports, and always ends."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatchlab.cli.progress import progress_bar
from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError, printable
from dispatchlab.evals import Run, release_blockers
from dispatchlab.evals.blame import described
from dispatchlab.evals.junit import junit_xml
from dispatchlab.evals.runs import Result
from dispatchlab.evals.workers import Workers
from dispatchlab.widgets.eval_board import EvalBoard

SHIPS, BLOCKED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
ERRORS_IN_A_ROW = 5
# Saving takes at most a twentieth of the run's time.
WAIT_BETWEEN_SAVES = 20
SECONDS_TO_EXIT = 3


@dataclass(frozen=True)
class Outputs:
    """The files that a run writes."""

    json: Path
    html: Path
    junit: Path | None

    def require_apart_from(self, inputs: Sequence[Path | None]) -> None:
        """Refuse to write over an input or a folder, or to write one file twice."""
        written = [path.resolve() for path in (self.json, self.html, self.junit) if path]
        read = {path.resolve() for path in inputs if path}
        if len(set(written)) < len(written) or read.intersection(written):
            raise InputError("--json, --html and --junit must differ, and not name a file to read.")
        for path in written:
            nearest = next(parent for parent in path.parents if parent.exists())
            if path.is_dir() or not nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise InputError(f"{path} cannot be written.")


@dataclass(frozen=True)
class EvalRun:
    """A run, with what it is measured against and where it is written."""

    run: Run
    baseline: Run | None
    min_pass_rate: float
    outputs: Outputs

    def finish(self, results: Iterator[Result], workers: Workers) -> int:
        """Play the run to its end, and return the exit code.

        This thread plays trials, and a bot can hold it for ever. So another thread saves and
        reports, and ends the process if this one does not.
        """
        codes: list[int] = []

        def supervise() -> None:
            try:
                codes.append(self._play_and_report(results))
            except BaseException as error:
                codes.append(BAD_INPUT)
                cause = error if isinstance(error, InputError) else described(error)
                print(f"dispatchlab: The run stopped. {cause}", file=sys.stderr)
            workers.close()
            _exit_soon(codes[0])

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: workers.interrupt())
        workers.lend_this_thread(threading.Thread(target=supervise, daemon=True))
        return codes[0]

    def _play_and_report(self, results: Iterator[Result]) -> int:
        try:
            self._play(results)
        except KeyboardInterrupt:
            self._report()
            print("Interrupted. Add --resume to go on from here.")
            return INTERRUPTED
        except BaseException:
            self._report()
            raise
        return BLOCKED if self._report() else SHIPS

    def _play(self, results: Iterator[Result]) -> None:
        """Save as the trials end, so that even a kill keeps nearly all."""
        # An older file that says "ship" must not outlive a run that dies.
        self._save()
        next_save, errors = 0.0, 0
        total = len(self.run.cases) * self.run.trials
        with progress_bar("Trials", total) as show, contextlib.closing(results):  # type: ignore[type-var]
            for result in results:
                show(len(self.run.results))
                if (started := time.monotonic()) >= next_save:
                    self._save()
                    next_save = started + WAIT_BETWEEN_SAVES * (time.monotonic() - started)
                errors = 0 if result.verdict.is_decided else errors + 1
                if errors == ERRORS_IN_A_ROW:
                    break

    def _save(self) -> None:
        self.run.save(self.outputs.json, self.baseline, self.min_pass_rate)

    def _report(self) -> list[str]:
        """Write every output, print the summary, and return the reasons not to ship."""
        self._save()
        blockers = release_blockers(self.run, self.baseline, self.min_pass_rate)
        board = EvalBoard(
            [self.baseline, self.run] if self.baseline else [self.run], self.min_pass_rate
        )
        write_atomically(self.outputs.html, board.page())
        if self.outputs.junit:
            write_atomically(self.outputs.junit, junit_xml(self.run, blockers))
        *names, last = [_shown(path) for path in vars(self.outputs).values() if path]
        print(f"{printable(board.text())}\nWrote {', '.join(names)} and {last}.")
        return blockers


@contextlib.contextmanager
def exiting_after(seconds: float, problem: str) -> Iterator[None]:
    """End the process as for bad input, if the block takes longer than this."""

    def give_up() -> None:
        print(f"dispatchlab: {problem}", file=sys.stderr, flush=True)
        os._exit(BAD_INPUT)

    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), give_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _exit_soon(code: int) -> None:
    """End the process shortly, in case a thread that a bot left waiting keeps it alive."""
    sys.stdout.flush()
    sys.stderr.flush()
    timer = threading.Timer(SECONDS_TO_EXIT, os._exit, [code])
    timer.daemon = True
    timer.start()
