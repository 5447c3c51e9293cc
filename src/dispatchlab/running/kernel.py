"""One running kernel, which is given cells and watched while it runs them."""

import asyncio
import contextlib
import logging
import math
import time
from pathlib import Path
from queue import Empty
from typing import Any

import nbformat
from jupyter_client.session import json_unpacker
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from dispatchlab.checking.report import RECEIPT_TYPE
from dispatchlab.errors import InputError
from dispatchlab.running import limits, usage
from dispatchlab.running.jobs import Job, module_in_a_kernel
from dispatchlab.running.provisioning import end_kernel
from dispatchlab.running.stalls import Allowance

_WATCH_SECONDS = 0.5
_GRACE_SECONDS = 2
_START_SECONDS = 120

_quiet = logging.getLogger("dispatchlab.nbclient")
_quiet.disabled = True


class _Client(NotebookClient):
    """An nbclient that keeps only so much of a cell's output, but all that decides its mark."""

    characters = 0

    def process_message(self, msg: Any, cell: Any, cell_index: int) -> Any:
        kind, content = msg["msg_type"], msg["content"]
        if kind.startswith("comm_"):
            return None
        if kind != "status" and not self._has_room(kind, content, len(cell.outputs)):
            return None
        # Nearly all outputs are of two kinds whose shape is known, and validation is slow.
        if _is_receipt(content):
            data = content["data"]
            return cell.outputs.append(nbformat.NotebookNode(output_type=kind, data=data))
        if kind == "stream" and not self.clear_before_next_output:
            stream = {key: str(content.get(key)) for key in ("name", "text")}
            return cell.outputs.append(nbformat.NotebookNode(output_type=kind, **stream))
        return super().process_message(msg, cell, cell_index)

    def _has_room(self, kind: str, content: Any, kept: int) -> bool:
        self.characters += len(str(content))
        is_stderr = content.get("name") == "stderr"
        if kind in ("error", "execute_result") or is_stderr or _is_receipt(content):
            return kept < 2 * limits.CELL_OUTPUTS
        return kept < limits.CELL_OUTPUTS and self.characters <= limits.CELL_MESSAGE_CHARACTERS


def _is_receipt(content: Any) -> bool:
    return isinstance(content.get("data"), dict) and RECEIPT_TYPE in content["data"]


def _record_hidden_error(cell: Any, execute_reply: Any, **others: Any) -> None:
    """Count an error that the kernel reports but does not show, as nbgrader does."""
    reply = execute_reply["content"]
    if reply["status"] == "error" and not any(o.output_type == "error" for o in cell.outputs):
        cell.outputs.append(_error(str(reply.get("ename")), str(reply.get("evalue"))))


def _error(name: str, text: str) -> Any:
    return nbformat.NotebookNode(output_type="error", ename=name, evalue=text, traceback=[text])


def _without_date(packed: bytes) -> Any:
    """Unpack part of a message. Parsing a header's date is a third of the cost, and of no use."""
    part = json_unpacker(packed)
    if "msg_id" in part:
        part.pop("date", None)
    return part


class Kernel:
    """A kernel that has been started, with the folder whose size counts against it."""

    def __init__(self, manager: Any, scratch: Path) -> None:
        self._manager = manager
        self._scratch = scratch
        self._has_ended = False
        self._given = usage.disk_use(scratch)
        self._channels = manager.client(context=manager.context)
        self._client = _Client(
            nbformat.NotebookNode(cells=[None], metadata={}), manager, allow_errors=True,
            record_timing=False, timeout=None, on_cell_executed=_record_hidden_error, log=_quiet,
        )  # fmt: skip
        self._client.kc = self._channels
        self._channels.allow_stdin = False
        self._channels.session.unpack = _without_date
        self._channels.start_channels(stdin=False, hb=False, control=False)

    async def until_ready(self) -> None:
        """Wait until a kernel of any language answers."""
        try:
            await self._channels.wait_for_ready(timeout=_START_SECONDS)
        except RuntimeError:
            raise InputError(f"The kernel {self._manager.kernel_name!r} did not start.") from None

    async def prepare(self, exercises: list[str]) -> None:
        """Wait until one of our own kernels listens, and set it up."""
        await self._until_greeted()
        opening = Job(f"{module_in_a_kernel('unattended')}.prepare({exercises!r})")
        await self.run(opening, _START_SECONDS, in_history=False)
        if opening.error:
            raise InputError(f"A kernel could not be prepared. {opening.error.evalue}")

    async def _until_greeted(self) -> None:
        # The library's own wait always ends with a pause, longer than the rest of a start.
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline and await self._manager.is_alive():
            with contextlib.suppress(Empty):
                # ipykernel greets each new subscriber, and from then on no output is missed.
                await self._channels.iopub_channel.get_msg(timeout=_WATCH_SECONDS)
                return
        raise InputError("A kernel did not start. Can `python -m ipykernel` run here?")

    async def run(self, job: Job, seconds: float, *, in_history: bool = True) -> bool:
        """Run a cell and fill in its job. Say whether the kernel is fit for another."""
        source = job.guarded_source()
        cell = nbformat.NotebookNode(cell_type="code", source=source, metadata={}, outputs=[])
        self._client.characters = 0
        running = asyncio.ensure_future(
            self._client.async_execute_cell(cell, 0, store_history=in_history)
        )
        allowance = Allowance(self._manager.provisioner.pid, seconds)
        is_fit, job.incident = await self._watch(running, allowance)
        job.was_starved = allowance.is_starved
        if not running.done():
            running.cancel()
        with contextlib.suppress(Exception, asyncio.CancelledError):
            await running
        job.outputs = cell.outputs
        if is_fit and job.error and "MemoryError" in f"{job.error.ename} {job.error.evalue}":
            is_fit = False
            job.incident = f"It asked for more than {limits.MEMORY_BYTES // 2**30} GB of memory."
        if job.incident:
            job.outputs.append(_error("CellStopped", job.incident))
        return is_fit

    async def _watch(
        self, running: asyncio.Future[Any], allowance: Allowance
    ) -> tuple[bool, str | None]:
        """Wait for a cell. Give whether the kernel is still fit, and why the cell was stopped."""
        incident, end_of_grace = None, math.inf
        while True:
            await asyncio.wait([running], timeout=_WATCH_SECONDS)
            if running.done():
                break
            if not await self._manager.is_alive():
                return False, "It ended the kernel."
            if excess := usage.exceeded(self._manager.provisioner.pid, self._scratch, self._given):
                return False, excess
            if time.monotonic() > end_of_grace:
                return False, incident
            if not incident and allowance.is_used_up():
                # An interrupt keeps what the cell had defined, as it does under stock nbgrader.
                incident = f"It ran for more than {allowance.seconds:g} seconds."
                end_of_grace = time.monotonic() + _GRACE_SECONDS
                await self._manager.interrupt_kernel()
        if isinstance(running.exception(), DeadKernelError):
            return False, "It ended the kernel."
        if running.exception():
            return False, "It sent output that is not valid."
        return True, incident

    async def end(self) -> None:
        if self._has_ended:
            return
        self._has_ended = True
        self._channels.shell_channel.stop()
        self._channels.iopub_channel.stop()
        await end_kernel(self._manager)
