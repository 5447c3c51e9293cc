"""Reads a notebook as people save it."""

import json
from pathlib import Path

from dispatchlab.errors import InputError
from dispatchlab.transcript import JsonObject

MAX_NOTEBOOK_BYTES = 2**30
MAX_CELLS = 2_000


class TooLarge(InputError):
    """A notebook is past the limit of size. It may well be whole, so nothing may replace it."""


def read_notebook(path: Path) -> JsonObject:
    try:
        return parse_notebook(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def parse_notebook(raw: bytes) -> JsonObject:
    """Parse a notebook. Only a list of cells is demanded, since editors damage all the rest."""
    if len(raw) > MAX_NOTEBOOK_BYTES:
        raise TooLarge("it is larger than 1 GB. Clear its outputs, and save it")
    if not raw.strip():
        raise InputError("the file is empty")
    try:
        notebook = json.loads(raw)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text, as a notebook must be") from None
    except (ValueError, RecursionError) as error:
        if b"\n<<<<<<< " in raw:
            raise InputError("it holds the markers of an unfinished git merge") from None
        raise InputError(f"it is cut short, or is not a notebook's JSON ({error})") from None
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise InputError("it is JSON, but not a notebook with a list of cells")
    if len(cells) > MAX_CELLS:
        raise TooLarge(f"it has more than {MAX_CELLS:,} cells")
    return dict(notebook)
