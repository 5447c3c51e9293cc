"""The built notebooks that come with Dispatch Lab, in a checkout or inside an installed wheel."""

from pathlib import Path

from dispatchlab.lessons.folder import visible_files
from dispatchlab.lessons.reading import read_notebook
from dispatchlab.transcript import JsonObject

_PACKAGED = Path(__file__).parents[1] / "_course"
ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3]
IS_A_CHECKOUT = ROOT != _PACKAGED
INDEX = "index.ipynb"
# The notebooks that lie beside the lessons.
PAGES = (INDEX, "glossary.ipynb")


def lesson_names() -> list[str]:
    folders = sorted(path.name for path in (ROOT / "notebooks").glob("*"))
    return [name for name in folders if lesson_path(ROOT / "notebooks", name).is_file()]


def lesson_path(folder: Path, lesson: str) -> Path:
    return folder / lesson / f"{lesson}.ipynb"


def handed_out() -> list[str]:
    """List the files that a learner's folder starts with, by their paths in it."""
    return [path for path in visible_files(ROOT / "notebooks") if "/" in path or path in PAGES]


def learner_copy(lesson: str) -> JsonObject:
    return read_notebook(lesson_path(ROOT / "notebooks", lesson))


def solved_copy(lesson: str) -> JsonObject:
    return read_notebook(lesson_path(ROOT / "solutions", lesson))


def page_text_file(page: str) -> Path:
    return (ROOT / "solutions" / page).with_suffix(".md")


def built_page(page: str) -> JsonObject:
    return read_notebook(ROOT / "notebooks" / page)
