"""Creates, updates and resets a learner's folder. Whatever is replaced is first copied."""

import hashlib
import json
import sys
from pathlib import Path

from dispatchlab.documents import read_document, write_atomically
from dispatchlab.errors import InputError, suggestion
from dispatchlab.lab_server import as_saved
from dispatchlab.lessons.alignment import align
from dispatchlab.lessons.bundle import BACKUPS
from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.cells import grade_id, role_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import (
    INDEX,
    PAGES,
    built_page,
    handed_out,
    learner_copy,
    lesson_names,
    lesson_path,
)
from dispatchlab.lessons.reading import TooLarge, parse_notebook
from dispatchlab.transcript import JsonObject
from dispatchlab.workspace import repeats
from dispatchlab.workspace.merging import merged, same_cells

FORMAT = 1
STATE = ".dispatchlab"
_MARKER = Path(STATE, "folder.json")
_NBGRADERS = ("source", "release", "submitted", "autograded")


def course_files(folder: Path) -> dict[Path, JsonObject]:
    """Give each of the course's notebooks as it is handed out, by its place in a folder."""
    return {folder / path: built_page(path) for path in handed_out() if path.endswith(".ipynb")}


def require_ours(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Create it with: dispatchlab init {folder}")
    _refuse_course_material(folder)
    if (folder / _MARKER).exists():
        marker = read_document(folder / _MARKER)
        if not isinstance(marker, dict) or marker.get("format") != FORMAT:
            raise InputError(f"{folder} was made by a newer Dispatch Lab. Update yours to open it.")
    elif (folder / "nbgrader_config.py").exists() or not any(
        (folder / path).exists() for path in handed_out() if path not in PAGES
    ):
        raise InputError(f"{folder} is not a learner's folder. Name one, or a new or empty folder.")


def _refuse_course_material(folder: Path) -> None:
    """Refuse a folder of lessons' sources, or a part of an instructor's course, or one inside."""
    here = folder.resolve()
    for place in (here, *here.parents[:2]):
        has_sources = any(
            (place / name / f"{name}.md").is_file() and (place / name / "checks").is_dir()
            for name in lesson_names()
        )
        is_an_instructors = (
            place.name in _NBGRADERS and (place.parent / "nbgrader_config.py").is_file()
        )
        if has_sources or is_an_instructors:
            raise InputError(
                f"{folder} holds the course's own files, so it cannot be a learner's folder. "
                "Name a new or empty folder elsewhere."
            )


def claim(folder: Path) -> None:
    """Mark a new or empty folder as ours, before anything else is written to it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    if (folder / _MARKER).exists() or any(folder.glob("[!.]*")):
        require_ours(folder)
    else:
        _refuse_course_material(folder)
    if not (folder / _MARKER).exists():
        write_atomically(folder / _MARKER, json.dumps({"format": FORMAT}))


def init(folder: Path) -> list[str]:
    """Create or update the folder, and say what was done."""
    claim(folder)
    done = []
    for path, lesson in course_files(folder).items():
        name = path.relative_to(folder).as_posix()
        if not path.exists():
            save(path, lesson)
            done.append(f"Added {name}.")
            continue
        try:
            theirs = parse_notebook(path.read_bytes())
        except TooLarge as error:
            done.append(f"{name} was left as it is: {error}.")
            continue
        except InputError as error:
            copy = replace(folder, path, lesson)
            done.append(f"{name} was damaged: {error}. It is kept as {copy}, and a new one added.")
            continue
        if not same_cells(theirs, updated := merged(theirs["cells"], lesson)):
            as_saved(updated)
            done.append(f"Updated {name}. Its earlier form is {replace(folder, path, updated)}.")
    _add_missing_data_files(folder)
    return done


def _add_missing_data_files(folder: Path) -> None:
    for lesson in installed_lessons().values():
        for name, data in lesson.data_files().items():
            if not (path := folder / lesson.name / name).exists():
                write_atomically(path, data.read_bytes())


def reset(folder: Path, target: str, time: int | None = None) -> str:
    """Put an exercise or a whole lesson back as it was handed out.

    From a notebook's cell it acts only once for each `time`, since Run All would repeat it.
    """
    require_ours(folder)
    lessons = {name: learner_copy(name) for name in lesson_names()}
    homes = {
        grade_id(cell): name
        for name, lesson in lessons.items()
        for cell in lesson["cells"]
        if role_of(cell) in ("answer", "written")
    } | {name: name for name in lessons}
    if target not in homes:
        raise InputError(f"There is no exercise or lesson {target!r}.{suggestion(target, homes)}")
    path, fresh = lesson_path(folder, homes[target]), lessons[homes[target]]
    if not path.exists():
        save(path, fresh)
        return f"Restored {path}."
    if time or repeats.may_come_from_a_cell([path, folder / INDEX], target):
        done = repeats.times_done(folder, f"reset {target}")
        if (time or 1) <= done:
            return (
                f"Nothing was changed: this reset has been done already, and you can delete its "
                f"cell. To start {target} afresh again, run:\n"
                f"!dispatchlab reset {target} --time {done + 1}"
            )
        repeats.note_done(folder, f"reset {target}", time or 1)
    if target not in lessons:
        cells = read(path)["cells"]
        slot = next(s for s in align(cells, Handout(fresh)) if grade_id(s.reference) == target)
        theirs = set(map(id, slot.copies))
        fresh = merged([slot.reference if id(cell) in theirs else cell for cell in cells], fresh)
    copy = replace(folder, path, fresh)
    return f"Reset {target}. Your earlier notebook is {copy}.\n{RELOAD}"


if sys.platform == "emscripten":
    RELOAD = "A lesson that is open shows the change by itself."
else:
    RELOAD = (
        "If a lesson is open in JupyterLab, choose File > Reload Notebook from Disk. That drops "
        "any edit that you have not saved, so copy those first."
    )


def read(path: Path) -> JsonObject:
    try:
        return parse_notebook(path.read_bytes())
    except TooLarge as error:
        raise TooLarge(f"{path} cannot be read: {error}.") from None
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}. `dispatchlab init` sets it aside.") from None


def save(path: Path, notebook: JsonObject) -> None:
    write_atomically(path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")


def replace(folder: Path, path: Path, notebook: JsonObject) -> Path:
    copy = back_up(folder, path.name, path.read_bytes())
    save(path, notebook)
    return copy


def back_up(folder: Path, name: str, content: bytes) -> Path:
    """Named by its content, so that no copy can overwrite a different one."""
    mark = hashlib.sha256(content).hexdigest()[:10]
    copy = folder / BACKUPS / f"{Path(name).stem}.{mark}{Path(name).suffix}"
    write_atomically(copy, content)
    return copy
