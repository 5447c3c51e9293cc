"""Run at a kernel's start, through PYTHONSTARTUP: a `NameError` then says which cell to run."""

from dispatchlab.lessons import run_order as _run_order

if "get_ipython" in globals():
    globals()["get_ipython"]().events.register("post_run_cell", _run_order.after_cell)
