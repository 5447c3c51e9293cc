"""If one of these fails, ipykernel has moved, and `running/ipykernel_internals.py` must follow."""

import inspect

import pytest
from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell


@pytest.mark.parametrize(
    ("caller", "use"),
    [
        (Kernel.execute_request, "self._execute_sleep"),
        (Kernel.execute_request, "self._publish_execute_input("),
        (Kernel.dispatch_shell, 'self._publish_status("busy", "shell"'),
        (IPythonKernel.do_execute, "shell.should_run_async"),
        (TransformerManager.transform_cell, "self.do_token_transforms(lines)"),
        (InteractiveShell._tee, "stream.write = "),
        (IPKernelApp.__mro__[1].initialize, "self.parse_command_line(argv)"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.__qualname__,
)
def test_what_we_replace_is_still_what_it_uses(caller, use):
    assert use in inspect.getsource(caller), f"{caller.__qualname__} no longer holds {use}"


def test_a_status_is_published_with_the_arguments_that_we_pass_on():
    parameters = inspect.signature(IPythonKernel._publish_status).parameters
    assert list(parameters) == ["self", "status", "channel", "parent"]
