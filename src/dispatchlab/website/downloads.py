"""Gets what a site holds from npm and PyPI, through the registries that this machine names."""

import importlib.metadata
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from dispatchlab.errors import InputError

PYODIDE = "pyodide@314.0.8"
RE2JS = "re2js@2.12.0"
WHEELS = Path(__file__).with_name("wheels.txt")
# It has no wheel for a browser. Its compiled part is optional, so any other wheel will do.
MARKUPSAFE = "markupsafe==3.0.4"
_PYTHON, _PLATFORM = "3.14", "pyemscripten_2026_0_wasm32"
_TOOLS = ("furo", "jupyterlite-core", "jupyterlite-pyodide-kernel", "myst-parser", "pip", "sphinx")


def require_tools() -> None:
    """Refuse to start without all that the build needs, and name all that is missing."""
    advice = []
    if missing := [name for name in _TOOLS if not any(importlib.metadata.distributions(name=name))]:
        advice.append(
            f"A site needs these packages: {', '.join(missing)}. They are the extra "
            'dispatchlab[site]. In a clone, run `pip install ".[site]"`, or use '
            "`python3 run.py site`, which installs them."
        )
    if not shutil.which("npm"):
        advice.append("A site needs npm, to get Pyodide. It comes with Node.js.")
    if advice:
        raise InputError("\n".join(advice))


def npm_package(pinned: str, into: Path) -> dict[str, bytes]:
    """Download one package, without running any of it. Give its files, by their paths."""
    into.mkdir(parents=True)
    run_tool([shutil.which("npm") or "npm", "pack", pinned], into, f"npm could not get {pinned}")
    [archive] = into.glob("*.tgz")
    with tarfile.open(archive) as packed:
        files = {each.name: packed.extractfile(each) for each in packed}
        return {name.removeprefix("package/"): file.read() for name, file in files.items() if file}


def wheels(into: Path) -> list[Path]:
    """Download the kernel's wheels."""
    return _pip_download(["--platform", _PLATFORM, "-r", str(WHEELS)], into)


def markupsafe(into: Path) -> Path:
    [wheel] = _pip_download(["--platform", "manylinux2014_x86_64", MARKUPSAFE], into)
    return wheel


def _pip_download(wanted: list[str], into: Path) -> list[Path]:
    into.mkdir(parents=True)
    options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--python-version", _PYTHON]
    command = [sys.executable, "-m", "pip", "download", *options, *wanted]
    run_tool(command, into, "pip could not get the packages for the browser")
    return sorted(into.glob("*.whl"))


def run_tool(command: list[str], folder: Path, failure: str) -> None:
    """Run a program quietly. If it fails, say `failure` and then the end of what it printed."""
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )
    if done.returncode:
        reason = "\n".join(done.stdout.strip().splitlines()[-8:])
        raise InputError(f"{failure}, so no site was written.\n{reason}")
