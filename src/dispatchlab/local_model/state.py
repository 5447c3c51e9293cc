"""The record of the server that `dispatchlab live` last served or chose."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.local_model.asking import ServerProblem, exempt_from_proxy, list_models

FOLDER_VARIABLE = "DISPATCHLAB_LIVE_FOLDER"
FORMAT = 1
_HOW_TO_START = "run `dispatchlab live` (or `python3 run.py live`) in a terminal"


@dataclass(frozen=True)
class LocalModel:
    """A model behind an OpenAI-compatible server: the base URL, and the name to ask for."""

    url: str
    name: str


def local_model() -> LocalModel:
    """Return the model that `dispatchlab live` last served or chose, if it still answers.

        model = local_model()
        client = openai.OpenAI(base_url=model.url, api_key="none")

    Otherwise it raises `InputError`, which says what to run. If a proxy in the environment would
    get the requests for a server on this computer, the server's host is added to `no_proxy`.
    """
    if sys.platform == "emscripten":
        raise InputError("A live model needs the course on your own computer, not in a browser.")
    model, command = _recall()
    try:
        is_served = model.name in list_models(model.url)
    except ServerProblem as problem:
        raise InputError(f"{problem}, so run `{command}` in a terminal.") from None
    if not is_served:
        raise InputError(
            f"The server at {model.url} no longer has {model.name}, "
            f"so run `{command}` in a terminal."
        )
    exempt_from_proxy(model.url)
    return model


def default_folder() -> Path:
    """Return the folder that holds the record and, unless the user names another, the model."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("dispatchlab", appauthor=False) / "live"


def remember(model: LocalModel, command: str) -> None:
    """Record a model for `local_model`, with the command that brings it back."""
    record = {"format": FORMAT, "url": model.url, "name": model.name, "command": command}
    with _explaining(default_folder(), f"set {FOLDER_VARIABLE}"):
        write_atomically(_record_file(), json.dumps(record, indent=1) + "\n")


def require_writable(folder: Path, how_to_choose: str) -> None:
    """Make a folder if it is missing, and refuse it if no file can be made there."""
    with _explaining(folder, how_to_choose):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


@contextlib.contextmanager
def _explaining(folder: Path, how_to_choose: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The folder {folder} cannot be written ({error.strerror}). "
            f"To choose another, {how_to_choose}."
        ) from None


def _record_file() -> Path:
    return default_folder() / "server.json"


def _recall() -> tuple[LocalModel, str]:
    path = _record_file()
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"No live model has been set up yet, so {_HOW_TO_START}.") from None
    except (OSError, ValueError, RecursionError):
        record = None
    match record:
        case {"format": version} if version != FORMAT:
            raise InputError(f"Another version of Dispatch Lab wrote {path}, so {_HOW_TO_START}.")
        case {"format": _, "url": str(url), "name": str(name), "command": str(command)}:
            return LocalModel(url, name), command
    raise InputError(f"{path} cannot be read, so {_HOW_TO_START}.")
