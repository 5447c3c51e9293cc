"""Times `dispatchlab eval` on a bot that only waits, against the time that the waiting needs."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import dispatchlab

WAIT, AT_ONCE, ROUNDS = 0.05, 50, 3
PROGRAM = f"""\
import asyncio, time
from dispatchlab.evals import World

def clinic():
    visits = {{"V-17": "booked"}}

    def find_visit(visit_id: str) -> dict:
        return {{"status": visits[visit_id]}}

    return World([find_visit], state=lambda: visits, ids=["visit_id"])

def plain(messages, tools):
    time.sleep({WAIT})
    return tools["find_visit"]("V-17")["status"]

async def awaiting(messages, tools):
    await asyncio.sleep({WAIT})
    return tools["find_visit"]("V-17")["status"]
"""
CALL = {"tool": "find_visit", "arguments": {"visit_id": "V-17"}}
TURN = {"user": "Is V-17 on?", "calls": [CALL], "reply_includes": "booked"}
CASES = [{"name": f"case-{n}", "turns": [TURN], "state": {"V-17": "booked"}} for n in range(10)]


def measure(folder: Path, bot: str, trials: int) -> tuple[float, float]:
    """Give the seconds and the peak megabytes of one whole command."""
    command = [sys.executable, "-m", "dispatchlab", "eval", "cases.json", f"--bot=mine.py:{bot}"]
    command += [
        "--world=mine.py:clinic",
        f"--trials={trials // len(CASES)}",
        f"--concurrency={AT_ONCE}",
    ]
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    compileall.compile_dir(Path(dispatchlab.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        Path(name, "mine.py").write_text(PROGRAM)
        Path(name, "cases.json").write_text(json.dumps(CASES))
        for bot in ("plain", "awaiting"):
            for trials in (1_000, 10_000):
                runs = [measure(Path(name), bot, trials) for _ in range(ROUNDS)]
                seconds, megabytes = map(median, zip(*runs, strict=True))
                ratio = seconds / (trials * WAIT / AT_ONCE)
                print(
                    f"{bot}, {trials:,} trials: {seconds:.2f} s ({ratio:.2f}), {megabytes:.0f} MB"
                )
