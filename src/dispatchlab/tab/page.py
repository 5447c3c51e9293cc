"""The kernel's line to its page, which holds the stored files and can start other kernels.

JupyterLite turns each use of a file into a request to the page, and waits for the answer. A request
of our own travels as the path of a file. `website/lab/requests.js` answers it.
"""

import functools
import json
from pathlib import Path
from typing import Any

import pyodide_js
from pyodide.code import run_js

DRIVE = Path("/drive")
_PREFIX = "dispatchlab-request:"
_ASK = """(pyodide, drive) => {
  const { API } = pyodide.FS.lookupPath(drive).node.mount.type;
  return (path) => API.request({ method: "get", path }).content;
}"""
# Python remembers a file that it has seen. Once that is deleted in the file browser, JupyterLite
# never answers a question about it, and the kernel hangs.
_NOTICE_DELETIONS = """(pyodide, drive) => {
  const { FS, ERRNO_CODES } = pyodide;
  const files = FS.lookupPath(drive).node.mount.type;
  for (const name of ["getattr", "readdir"]) {
    const operation = files.node_ops[name];
    files.node_ops[name] = (nodeOrStream) => {
      const node = nodeOrStream.node ?? nodeOrStream;
      if (files.API.lookup(files.realPath(node)).ok) return operation(nodeOrStream);
      FS.hashRemoveNode(node);
      throw new FS.ErrnoError(ERRNO_CODES.ENOENT);
    };
  }
}"""
_TELL_OF_A_CRASH = """(pyodide, send, request) => {
  const log = pyodide._api.on_fatal;
  pyodide._api.on_fatal = (error) => {
    send(request);
    return log(error);
  };
}"""
CRASHED = (
    "Python has crashed, most likely in a recursion or on data that went too deep. Choose Kernel > "
    "Restart Kernel. Your cells are kept, and you only need to run them again."
)


@functools.cache
def _sender() -> Any:
    if not is_connected():
        raise OSError("Python cannot reach your files here. The top of the page says why.")
    return run_js(_ASK)(pyodide_js, str(DRIVE))


def is_connected() -> bool:
    """Say whether the kernel sees the stored files, for which it needs a service worker."""
    return DRIVE.exists()


def install() -> None:
    if is_connected():
        run_js(_NOTICE_DELETIONS)(pyodide_js, str(DRIVE))
        run_js(_TELL_OF_A_CRASH)(pyodide_js, _sender(), _PREFIX + json.dumps(["tell", CRASHED]))


def ask(request: str, *arguments: object) -> Any:
    """Have the page do something, and return its answer."""
    reply = json.loads(_sender()(_PREFIX + json.dumps([request, *arguments])))
    if "error" in reply:
        raise OSError(f"The page could not do {request}: {reply['error']}")
    return reply.get("value")
