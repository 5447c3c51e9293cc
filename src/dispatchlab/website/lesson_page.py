"""Writes a notebook as a page to read, in MyST."""

import re
from collections.abc import Iterator
from html import escape
from urllib.parse import quote

from dispatchlab.lessons.cells import is_code, role_of, source_of
from dispatchlab.lessons.material import PAGES
from dispatchlab.transcript import JsonObject
from dispatchlab.website.contents import title_of
from dispatchlab.website.demonstrations import Outputs, draws_on_an_answer
from dispatchlab.website.index_page import as_text

_OUR_STYLES = re.compile(r"<style>\.dl\{.*?</style>", re.DOTALL)
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_ON_YOUR_ANSWER = "What this cell shows depends on your answers, so open the lesson to see it."
_ON_OUR_ANSWER = "This is the run that a right answer gives."


class _SharedStyles:
    """One page's sheet of the styles that our diagrams repeat in each row."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def taken_from(self, html: str) -> str:
        def numbered(style: re.Match[str]) -> str:
            return f' data-s="{self._numbers.setdefault(style[1], len(self._numbers))}"'

        return re.sub(r' style="([^"]*)"', numbered, html)

    def sheet(self) -> str:
        rules = (f'.dl-output [data-s="{n}"]{{{style}}}' for style, n in self._numbers.items())
        return f"<style>{''.join(rules)}</style>"


def lab_link(path: str) -> str:
    """Give the address, from the site's root, that opens a notebook in JupyterLite."""
    return f"lab/index.html?path={quote(path)}"


def as_myst(notebook: JsonObject, path: str, outputs: Outputs, root: str) -> str:
    """Write the notebook at `path`. `root` leads from its page back to the site's root."""
    title, cells = title_of(notebook, path), list(notebook["cells"])
    if cells and (opening := source_of(cells[0]).lstrip()).startswith(f"# {title}"):
        cells[0] = cells[0] | {"source": opening.partition("\n")[2]}
    blocks = [f"# {as_text(title)}"]
    if path not in PAGES:
        link = f'<a class="dl-start" href="{root}{escape(lab_link(path))}">Open this lesson</a>'
        blocks.append(raw(f'<p class="dl-actions">{link} to run it and do its exercises.</p>'))
    dependent, styles = draws_on_an_answer(notebook), _SharedStyles()
    for cell in cells:
        if is_code(cell):
            shown = "".join(_as_html(each, styles) for each in outputs.get(source_of(cell), []))
            blocks += _code(cell, shown, is_dependent=source_of(cell) in dependent)
        elif cell.get("cell_type") == "markdown":
            blocks.append(_with_its_pictures(cell))
    return "\n\n".join([*blocks, raw(styles.sheet())]) + "\n"


def raw(html: str) -> str:
    return _fenced("{raw} html", html)


def _fenced(kind: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{kind}\n{text.strip(chr(10))}\n{fence}"


def _with_its_pictures(cell: JsonObject) -> str:
    """Put each picture that was pasted into a cell of text into the text itself."""
    text = source_of(cell)
    for name, forms in cell.get("attachments", {}).items():
        for kind, data in forms.items():
            text = text.replace(f"attachment:{name}", _data_url(kind, data))
    return text


def _code(cell: JsonObject, shown: str, is_dependent: bool) -> Iterator[str]:
    yield _fenced("ipython3", source_of(cell))
    if is_dependent and role_of(cell) == "other" and (shown or _shows_something(cell)):
        yield raw(f'<p class="dl-aside">{_ON_OUR_ANSWER if shown else _ON_YOUR_ANSWER}</p>')
    if shown:
        yield raw(f'<div class="dl-output">{shown}</div>')


def _shows_something(cell: JsonObject) -> bool:
    return source_of(cell).rstrip().endswith(")")


def _as_html(output: JsonObject, styles: _SharedStyles) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        html, is_ours = _OUR_STYLES.subn("", "".join(data["text/html"]))
        return styles.taken_from(html) if is_ours else html
    if "image/png" in data:
        source = escape(_data_url("image/png", data["image/png"]))
        return f'<img src="{source}" alt="The picture that this cell draws">'
    pieces = output.get("text") or data.get("text/plain") or "\n".join(output.get("traceback", ()))
    return f"<pre>{escape(_COLOURS.sub('', ''.join(pieces)))}</pre>" if pieces else ""


def _data_url(kind: str, data: str | list[str]) -> str:
    return f"data:{kind};base64,{''.join(''.join(data).split())}"
