"""Starts server processes on loopback, and ends them."""

import contextlib
import os
import socket
import subprocess
import time
import urllib.request

import psutil

PATIENCE = int(os.environ.get("PATIENCE_SECONDS", 90)) * 1000


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(command, url, **options):
    """A server process that answers at `url`, ended with all that it started."""
    process = subprocess.Popen(command, **options)
    try:
        for _ in range(PATIENCE // 200):
            assert process.poll() is None, f"{command} ended early"
            with contextlib.suppress(OSError):
                urllib.request.urlopen(url, timeout=5).close()
                break
            time.sleep(0.2)
        yield process
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()
