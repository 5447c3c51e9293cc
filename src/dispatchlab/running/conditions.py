"""What a notebook is run with: its kernel, its files, its environment and its time."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import dispatchlab
from dispatchlab.running import limits

# What a kernel of another language needs in order to find its own programs and packages.
_OTHER_LANGUAGES = ("PATH", "HOME", "USERPROFILE", "LANG", "LC_", "R_", "JULIA_", "JAVA_", "CONDA_")


class Desk:
    """The files that a notebook finds in its working folder.

    Attributes:
        name: The folder's name.
        files: By its path in the folder, each file's content or the file to copy it from.
    """

    def __init__(self, name: str, files: Mapping[str, bytes | Path]) -> None:
        self.name = name
        self.files = dict(files)

    def lay_out(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for name, content in self.files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
            else:
                shutil.copy2(content, path)
                path.chmod(path.stat().st_mode | 0o600)

    def take_back(self, folder: Path) -> None:
        """Hold what a notebook left behind, for the next one. Links are never followed."""
        left: dict[str, bytes | Path] = {}
        for parent, _, names in os.walk(folder) if folder.resolve() == folder else ():
            for path in (Path(parent, name) for name in names):
                if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
                    continue
                name = path.relative_to(folder).as_posix()
                given = self.files.get(name)
                is_as_given = isinstance(given, Path) and _stamp(given) == _stamp(path)
                left[name] = self.files[name] if is_as_given else path.read_bytes()
        self.files = left


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Conditions:
    """The conditions under which one notebook runs.

    Attributes:
        desk: The files beside it.
        exercises: The exercises that it checks, whose checks are loaded before its first cell.
        variables: Environment variables to set, such as the seed of the hidden tests.
        cell_seconds: The time for each cell that is not a check.
        other_kernel: The name of the Jupyter kernel to use, unless that is this very Python.
        is_isolated: If false, the code is trusted, and gets your files, network and environment.
    """

    desk: Desk
    exercises: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    cell_seconds: float = limits.CELL_SECONDS
    other_kernel: str = ""
    is_isolated: bool = True

    def environment(self, home: Path) -> dict[str, str]:
        if not self.is_isolated:
            inherited = dict(os.environ)
        elif self.other_kernel:
            inherited = {k: v for k, v in os.environ.items() if k.startswith(_OTHER_LANGUAGES)}
        else:
            inherited = {}
        environment = clean_environment(home) | inherited | _FOR_EVERY_KERNEL
        if self.other_kernel:
            del environment["PYTHONPATH"]
        else:
            environment["PYTHONPATH"] = _import_path()
        return environment | dict(self.variables)


_FOR_EVERY_KERNEL = {
    "NBGRADER_EXECUTION": "autograde",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
}


def clean_environment(home: Path) -> dict[str, str]:
    """Make an environment with nothing of the user's own, which may hold keys."""
    inherited = ("SYSTEMROOT", "LD_LIBRARY_PATH")
    return {
        **{name: os.environ[name] for name in inherited if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(home)),
        **dict.fromkeys(("PIP_NO_INDEX", "PIP_DRY_RUN", "PYTHONUTF8", "OPENBLAS_NUM_THREADS"), "1"),
        **_FOR_EVERY_KERNEL,
        "IPYTHONDIR": str(home / ".ipython"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]),
        "PYTHONPATH": _import_path(),
        "PYTHONUSERBASE": sysconfig.get_config_var("userbase") or "",
    }


def _import_path() -> str:
    """Give the folders that let a kernel import this very package, and what the user can."""
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    ours = Path(dispatchlab.__file__).parents[1]
    if not ours.name.endswith("-packages"):
        folders.insert(0, str(ours))
    return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
