"""The code that a kernel in a browser runs at its start, through PYTHONSTARTUP."""

from typing import Any


def _start(shell: Any) -> None:
    import warnings

    from dispatchlab.lessons import run_order
    from dispatchlab.tab import cells, loops, packages, page, threads, ticks
    from dispatchlab.workspace import tab_shell

    for part in (ticks, threads, loops, packages, page):
        part.install()
    cells.install(shell)
    tab_shell.install(shell)
    shell.events.register("post_run_cell", run_order.after_cell)
    # The SDKs always ask for a pool of connections, which the browser keeps itself.
    warnings.filterwarnings("ignore", "The following transport option.* on Emscripten")


if "get_ipython" in globals():
    _start(globals()["get_ipython"]())
