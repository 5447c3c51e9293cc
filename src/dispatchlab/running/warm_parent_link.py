"""The runner's end of the pipe to the warm parent, which is a process of its own."""

import asyncio
import contextlib
import json
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from dispatchlab.errors import InputError
from dispatchlab.running.conditions import clean_environment


class WarmParent:
    """A running warm parent, which forks a confined kernel on request."""

    def __init__(self, folder: Path, options: Sequence[str], private: Collection[Path]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.warm_parent"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folder,
            env=clean_environment(folder), start_new_session=True,
        )  # fmt: skip
        self._turn = asyncio.Lock()
        self._has_forked = False
        self.tell({"folder": str(folder), "options": options, "private": list(map(str, private))})

    def tell(self, request: dict[str, Any]) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(request), file=self._process.stdin, flush=True)

    async def fork(self, request: dict[str, Any]) -> int:
        """Ask for a kernel, and give its process id."""
        assert self._process.stdout is not None
        self._has_forked = True
        async with self._turn:
            self.tell(request)
            answer = await asyncio.to_thread(self._process.stdout.readline)
        if not answer:
            raise InputError("The process that starts kernels has ended. Its reason is above.")
        return int(answer)

    def close(self) -> None:
        if not self._has_forked:
            # It may still be loading, and it has no kernel to end.
            self._process.kill()
        with contextlib.suppress(BrokenPipeError):
            self._process.communicate()
