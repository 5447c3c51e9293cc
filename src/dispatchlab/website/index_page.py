"""The index page's list of lessons: read from ours, or written for a course's own."""

import re
from collections.abc import Collection, Mapping
from urllib.parse import quote

from dispatchlab.lessons.cells import COURSE_ID_PREFIX, digest, source_of
from dispatchlab.transcript import JsonObject

# The page has a welcome, a cell of code, and then the list, which ends at this heading.
_LIST = 2
_AFTER_THE_LIST = "## Your progress"
_LINK_TO_A_NOTEBOOK = re.compile(r"\[([^\]]*)\]\(([^)#]+\.ipynb)[^)]*\)")
_WELCOME = """\
# Dispatch Lab

These are the lessons of your course. They run here in your browser, and you need no API key.

**New here? [Start with the first lesson]({first}).**"""
_GLOSSARY = "If you meet a word that you do not know, look in the [glossary](glossary.ipynb)."


def list_in(index: JsonObject) -> str:
    """Give the Markdown that lists an index page's lessons."""
    return source_of(index["cells"][_LIST]).partition(_AFTER_THE_LIST)[0]


def listing(ours: JsonObject, lessons: Mapping[str, str]) -> JsonObject:
    """Make an index page like ours, for other lessons. `lessons` gives each path's title."""
    links = [f"- [{as_text(title)}]({quote(path)})" for path, title in lessons.items()]
    rest = source_of(ours["cells"][_LIST]).removeprefix(list_in(ours))
    cells = list(ours["cells"])
    cells[0] = _prose(_WELCOME.format(first=quote(next(iter(lessons)))))
    cells[_LIST] = _prose("\n\n".join(["\n".join(links), _GLOSSARY, rest]))
    return ours | {"cells": cells}


def linking_only_to(page: JsonObject, lessons: Collection[str]) -> JsonObject:
    """Turn each link to a lesson that a course does not hold into plain words."""

    def kept(link: re.Match[str]) -> str:
        return link[0] if link[2] in lessons else link[1]

    cells = [_prose(_LINK_TO_A_NOTEBOOK.sub(kept, source_of(cell))) for cell in page["cells"]]
    return page | {"cells": cells}


def as_text(title: str) -> str:
    """Escape what would end a link's words, or start a tag, unless it is in a span of code."""
    return re.sub(r"(`[^`]*`)|[\[\]<>]", lambda found: found[1] or f"\\{found[0]}", title)


def _prose(text: str) -> JsonObject:
    cell_id = COURSE_ID_PREFIX + digest(text)
    return {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": text}
