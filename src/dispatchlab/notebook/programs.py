"""The way for a lesson's cell to run a Python program, on a desktop and in a browser alike."""

import os
import subprocess
import sys
from pathlib import Path

SECONDS = 60


def output_of_python(*arguments: str, folder: str | Path, **variables: str) -> str:
    """Run `python ARGUMENTS` in a folder, with more environment variables. Give what it prints."""
    if sys.platform == "emscripten":
        from dispatchlab.tab.programs import run_python

        return run_python(arguments, Path(folder), variables)[1]
    run = subprocess.run(
        [sys.executable, "-B", "-Xutf8", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=SECONDS,
    )
    return run.stdout + run.stderr
