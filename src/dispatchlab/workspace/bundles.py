"""Packs a learner's saved work into one file, and unpacks it somewhere else."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO

from dispatchlab.archives import Archive
from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.lab_server import as_saved
from dispatchlab.lessons import bundle
from dispatchlab.lessons.cells import source_of
from dispatchlab.lessons.material import PAGES, ROOT, handed_out
from dispatchlab.lessons.reading import parse_notebook
from dispatchlab.transcript import JsonObject
from dispatchlab.workspace import folder as folders
from dispatchlab.workspace import repeats
from dispatchlab.workspace.merging import combined, merged, same_cells

LARGE_NOTEBOOK_BYTES = 5 * 2**20
LONG_OUTPUT_CHARACTERS = 100_000


def export(folder: Path, student: str = "", out: Path | None = None) -> Path:
    """Everything in the folder but hidden files, other bundles and what was never touched."""
    folders.require_ours(folder)
    student = student.strip()
    out = out or folder / (re.sub(r"[^\w.@-]+", "_", student or "my-work") + bundle.SUFFIX)
    if out.suffix.lower() != ".zip":
        raise InputError(f"A bundle's name ends in .zip, and {out} does not.")
    course = folders.course_files(folder)
    paths = [
        path
        for path in sorted(_files_that_travel(folder))
        if not (path.name == out.name and path.resolve() == out.resolve())
        and not _is_untouched(path, folder, course)
    ]
    lightened = {path: content for path in paths if (content := _without_long_outputs(path))}
    sizes = {path: len(lightened.get(path, b"")) or path.stat().st_size for path in paths}
    if len(paths) >= bundle.MAX_FILES or sum(sizes.values()) >= bundle.MAX_BYTES:
        largest = max(paths, key=sizes.__getitem__)
        raise InputError(
            f"A bundle holds at most {bundle.MAX_FILES:,} files and {bundle.MAX_BYTES >> 20} MB. "
            f"Move some out of {folder}: the largest is {largest}."
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        manifest = bundle.Manifest(student=student, created=datetime.now(UTC))
        archive.writestr(str(bundle.MANIFEST), manifest.model_dump_json())
        for path in paths:
            archive.writestr(
                path.relative_to(folder).as_posix(), lightened.get(path) or path.read_bytes()
            )
    if out.exists() and out.parent.resolve() != folder.resolve() and not _is_bundle(out):
        raise InputError(f"{out} exists, and is not a bundle. Choose another name.")
    if out.exists():
        # An earlier bundle may hold work that this folder does not.
        write_atomically(folder / folders.STATE / f"previous-{out.name}", out.read_bytes())
    write_atomically(out, packed.getvalue())
    return out


def _files_that_travel(folder: Path) -> Iterator[Path]:
    """List a folder's files. A folder that cannot be read is an error, never just left out."""
    for path in folder.iterdir():
        if _travels(PurePosixPath(path.name)):
            if path.is_dir() and not path.is_symlink():
                yield from _files_that_travel(path)
            elif path.is_file():
                yield path


def contents_of(path: Path, folder: Path) -> list[str]:
    """Say which lessons a bundle of this folder holds, and when each of them was last saved."""
    packed = Archive(path, path.name, bundle.MAX_FILES, bundle.MAX_BYTES).files
    lessons = [
        folder / name
        for name in handed_out()
        if name.endswith(".ipynb") and name not in PAGES and PurePosixPath(name) in packed
    ]
    lines = [
        f"{each.stem}, as saved {datetime.fromtimestamp(each.stat().st_mtime):%d %b at %H:%M:%S}"
        for each in lessons
    ]
    return ["It holds these lessons:", *lines] if lines else ["It holds no lesson yet."]


def _without_long_outputs(path: Path) -> bytes | None:
    """Give a notebook that has grown by printing, without what it printed. None for other files."""
    if path.suffix != ".ipynb" or path.stat().st_size <= LARGE_NOTEBOOK_BYTES:
        return None
    try:
        notebook = parse_notebook(path.read_bytes())
    except InputError:
        return None
    for cell in notebook["cells"]:
        if len(json.dumps(cell.get("outputs"))) > LONG_OUTPUT_CHARACTERS:
            cell["outputs"] = []
    return json.dumps(notebook, indent=1).encode()


def restore(source: Path | IO[bytes], name: str, folder: Path) -> list[str]:
    """Add a bundle's work to a folder. Where both hold an answer, both are kept.

    The bundle's answer takes the answer's cell, unless this bundle has been restored here before.
    The folder's is then the later work, and a cell with this command may just have run again.
    """
    archive = Archive(source, name, bundle.MAX_FILES, bundle.MAX_BYTES)
    bundle.read_manifest(archive, name)
    files = {folder / path: archive.read(path) for path in archive.files if _travels(path)}
    course = folders.course_files(folder)
    parents = {parent for path in (*files, *course) for parent in path.parents}
    for path in files:
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path} leads through a link to outside {folder}.")
        if (
            path.is_dir()
            or path in parents
            or any(p in course or p.is_file() for p in path.parents)
        ):
            raise InputError(
                f"{name} cannot be restored: {path} would be both a file and a folder."
            )
    done = [line for line in folders.init(folder) if not line.startswith("Added")]
    action = f"restore {hashlib.sha256(b''.join(files.values())).hexdigest()[:16]}"
    is_repeat = repeats.times_done(folder, action) > 0
    for path, content in files.items():
        if repeats.take_in(folder, path, content):
            continue
        if path in course:
            done.append(_restore_lesson(folder, path, content, course[path], is_repeat))
        elif not path.exists() or (path.read_bytes() != content and not is_repeat):
            if path.exists():
                copy = folders.back_up(folder, path.name, path.read_bytes())
                done.append(f"The {path.name} that was here is now {copy}.")
            write_atomically(path, content)
    if is_repeat:
        done.append("This bundle was restored here before, so your later work keeps its place.")
    repeats.note_done(folder, action)
    return [*done, f"Restored {name}. {folders.RELOAD}"]


def _restore_lesson(
    folder: Path, path: Path, content: bytes, lesson: JsonObject, is_repeat: bool
) -> str:
    try:
        brought = parse_notebook(content)
    except InputError as error:
        copy = folders.back_up(folder, path.name, content)
        return f"The bundle's {path.name} is damaged: {error}. It is kept as {copy}."
    here = folders.read(path)
    if is_repeat:
        held = set(map(source_of, here["cells"]))
        earlier, later = [c for c in brought["cells"] if source_of(c) not in held], here["cells"]
    else:
        earlier, later = here["cells"], brought["cells"]
    together = merged(combined(earlier, merged(later, lesson)["cells"]), lesson)
    as_saved(together)
    if not same_cells(here, lesson):
        folders.back_up(folder, path.name, path.read_bytes())
    folders.save(path, together)
    return f"Brought in {path.name}."


def _travels(path: PurePosixPath) -> bool:
    is_hidden = any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    return not is_hidden and path != bundle.MANIFEST and not path.name.endswith(bundle.SUFFIX)


def _is_untouched(path: Path, folder: Path, course: dict[Path, JsonObject]) -> bool:
    if path not in course:
        given = ROOT / "notebooks" / path.relative_to(folder)
        return given.is_file() and given.read_bytes() == path.read_bytes()
    try:
        return same_cells(parse_notebook(path.read_bytes()), course[path])
    except InputError:
        return False


def _is_bundle(path: Path) -> bool:
    try:
        return bundle.MANIFEST in Archive(path, "", bundle.MAX_FILES, bundle.MAX_BYTES).files
    except InputError:
        return False
