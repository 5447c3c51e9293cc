"""Reading and writing of the files that users keep: fixtures, cases, recordings, transcripts."""

import contextlib
import gzip
import json
import os
import re
import secrets
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dispatchlab.errors import InputError

MAX_JSON_BYTES = 64 * 2**20
MAX_YAML_BYTES = 2 * 2**20
MAX_DEPTH = 100
MAX_VALUES = 2_000_000
_YAML_SUFFIXES = (".yaml", ".yml")
# Files that were joined end to end can have a byte order mark at each join.
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")


def read_document(path: Path) -> Any:
    """Read the data in a YAML file (`.yaml`, `.yml`) or a JSON file (any other name)."""
    is_yaml = path.suffix.lower() in _YAML_SUFFIXES
    raw = _read_bytes(path, "YAML" if is_yaml else "JSON")
    with _explaining(path, "YAML" if is_yaml else "JSON"):
        data = _yaml(raw) if is_yaml else json.loads(raw, object_pairs_hook=_without_repeats)
        refuse_huge(data)
    return data


def read_documents(path: Path) -> list[tuple[int, Any]]:
    """Read a file that may hold many JSON values, as JSON Lines does. Each comes with its line."""
    if path.suffix.lower() in _YAML_SUFFIXES:
        return [(1, read_document(path))]
    raw = _read_bytes(path, "JSON")
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    documents, line, start, end = [], 1, 0, 0
    with _explaining(path, "JSON"):
        text = raw.decode(json.detect_encoding(raw))
        while found := _NEXT_VALUE.search(text, end):
            line += text.count("\n", start, found.start())
            start = found.start()
            data, end = decoder.raw_decode(text, start)
            refuse_huge(data)
            documents.append((line, data))
    if not documents:
        raise InputError(f"{path} is empty.")
    return documents


def _read_bytes(path: Path, kind: str) -> bytes:
    limit = MAX_YAML_BYTES if kind == "YAML" else MAX_JSON_BYTES
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            raw = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error
    if len(raw) > limit:
        raise InputError(f"{path}: a {kind} file may hold at most {limit // 2**20} MB.")
    return raw


@contextlib.contextmanager
def _explaining(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise InputError(f"{path} cannot be read as {kind}: {error}") from error


def read_own_json(path: Path) -> Any:
    """Read a JSON file that we wrote. It has no limits, since whatever we write must open."""
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as JSON: {error}") from error


def refuse_huge(data: Any) -> None:
    """Raise `ValueError` if data is too deep or too large. A YAML alias counts at each use."""
    level, values = [data], 0
    for _ in range(MAX_DEPTH + 1):
        level = [node for node in level if isinstance(node, dict | list)]
        if not level:
            return
        values += sum(map(len, level))
        if values > MAX_VALUES:
            raise ValueError(f"it holds more than {MAX_VALUES:,} values")
        level = [v for node in level for v in (node.values() if isinstance(node, dict) else node)]
    raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")


def explain(problem: Any) -> str:
    """Describe one of pydantic's errors as `field: what is wrong`."""
    plain = {"extra_forbidden": "unknown key", "missing": "this key is required"}
    what = plain.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    if problem["type"] == "model_type":
        what = "expected keys and values"
    return f"{field_path(problem['loc'])}: {what}" if problem["loc"] else str(what)


def field_path(parts: Sequence[object]) -> str:
    """Join keys and indexes into a path such as `turns[0].user`."""
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in parts).removeprefix(".")


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file so that a crash leaves either all of the old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _yaml(raw: bytes) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    reader = YAML(typ="safe", pure=True)
    # JSON has no dates, and a file must mean the same in both notations.
    reader.constructor.yaml_constructors = {
        **reader.constructor.yaml_constructors,
        "tag:yaml.org,2002:timestamp": lambda _, node: node.value,
    }
    try:
        return reader.load(raw)
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        raise ValueError(f"line {mark.line + 1}: {problem}" if mark else str(error)) from error
    except TypeError as error:
        raise ValueError("a key is not text. Quote any value that starts with {{") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} appears twice in one object")
        members[key] = value
    return members
