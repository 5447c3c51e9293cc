"""What a learner is told while their code runs for long, and when they interrupt it."""

import contextlib
import sys
from collections.abc import Iterator

from dispatchlab.checking.capture import ipython

STILL_RUNNING = (
    "{what} is still running, for as long as this cell shows [*]. If Kernel > Interrupt Kernel "
    "does not stop it, your code is stuck inside one call, such as a regular expression. Then "
    "choose Kernel > Restart Kernel. Your cells are kept, and you only need to run them again."
)


class Interrupted(KeyboardInterrupt):
    """The learner's own interrupt, which a notebook shows as one sentence."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@contextlib.contextmanager
def running(what: str) -> Iterator[None]:
    """Run a learner's code. `what` opens a sentence, as "The check of dispatch" does."""
    try:
        with _notice(STILL_RUNNING.format(what=what)):
            yield
    except KeyboardInterrupt:
        raise Interrupted(f"{what} was interrupted, so it has no result.") from None


@contextlib.contextmanager
def _notice(text: str) -> Iterator[None]:
    """Put up a notice that shows after a few seconds, and take it down at the end.

    It must be sent first. A call into C that never returns lets no other thread send anything.
    """
    if not _has_a_person():
        yield
        return
    from IPython.display import display

    from dispatchlab.widgets.rendering import render

    handle = display({"text/html": render("waiting.html", text=text)}, raw=True, display_id=True)
    # This returns once the kernel has sent all that came before it.
    sys.stdout.flush()
    try:
        yield
    finally:
        handle.update({"text/plain": ""}, raw=True)


def _has_a_person() -> bool:
    """Say whether a front end runs this cell. Tools that run whole notebooks allow no input."""
    kernel = getattr(ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))
