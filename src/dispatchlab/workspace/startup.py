"""The code that a learner's kernel runs at its start, through PYTHONSTARTUP.

A `NameError` then says which cell to run, and a cell's `dispatchlab` command finds its work saved.
"""

from dispatchlab.lessons import run_order as _run_order
from dispatchlab.workspace import saving_first as _saving_first

if "get_ipython" in globals():
    globals()["get_ipython"]().events.register("post_run_cell", _run_order.after_cell)
    globals()["get_ipython"]().events.register("pre_run_cell", _saving_first.before_cell)
