"""What the feedback pages and the report share."""

from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from dispatchlab.documents import write_atomically
from dispatchlab.widgets.rendering import render
from dispatchlab_grader.outputs.tables import number

# This preset leaves HTML as text, and refuses links that would run a script.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image")


def page(template: str, **values: Any) -> str:
    helpers = {"number": number, "markdown": _MARKDOWN.render}
    return render(template, package="dispatchlab_grader", **helpers, **values)


def write_if_changed(path: Path, content: str | bytes) -> None:
    content = content.encode(errors="replace") if isinstance(content, str) else content
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)
