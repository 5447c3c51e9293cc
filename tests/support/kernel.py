"""A real kernel, driven as JupyterLab drives one."""

import contextlib
import os
import sysconfig

from jupyter_client.manager import start_new_kernel


class Kernel:
    def __init__(self, folder):
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        self.manager, self.client = start_new_kernel(
            cwd=str(folder), env=os.environ | {"PATH": path}
        )

    def start(self, source, cell_id=None):
        """Send a cell, and yield the type and content of each message until it has run."""
        content = {"code": source, "silent": False, "allow_stdin": True, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell_id})
        self.client.shell_channel.send(request)
        while True:
            message = self.client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if message["content"].get("execution_state") == "idle":
                return
            if message["msg_type"] == "comm_open":
                # A widget's script holds words that it has not shown.
                message["content"]["data"]["state"].pop("_esm", None)
            if message["msg_type"] != "execute_input":
                yield message["msg_type"], message["content"]

    def run(self, source, cell_id=None):
        """Run a cell, and give all that it sent as one text."""
        return "\n".join(str(content) for _, content in self.start(source, cell_id))

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


def kernel_in(folder):
    return contextlib.closing(Kernel(folder))
