"""`dispatchlab new`: the folder from which an author starts."""

import re
from pathlib import Path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.folder import Lesson, visible_files
from dispatchlab.lessons.material import ROOT

_SAMPLE = Lesson(ROOT / "autograder" / "sample_lesson")


def require_a_usable_name(name: str) -> None:
    if not re.fullmatch(r"\w([\w .-]{0,78}\w)?", name):
        raise InputError(
            f"{name!r} cannot name a lesson. Use up to 80 letters, digits, `_` and `-`."
        )


def write_new_lesson(folder: Path) -> Lesson:
    """Write the sample lesson, or a copy of one of ours if the folder has its name."""
    lesson, model = Lesson(folder), installed_lessons().get(folder.name, _SAMPLE)
    if lesson.text_file.exists():
        raise InputError(f"{folder} exists already. Edit it, or choose another name.")
    for name, path in visible_files(model.folder).items():
        is_wanted = path not in (model.text_file, model.notebook_file)
        if is_wanted and not (folder / name).exists():
            write_atomically(folder / name, path.read_bytes())
    # The text makes the folder a lesson, so it comes last.
    write_atomically(lesson.text_file, model.text_file.read_bytes())
    return lesson
