"""The pages to read, which Sphinx builds: the front page, the lessons and the guides."""

import io
import mimetypes
import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

import dispatchlab.widgets
from dispatchlab.documents import write_atomically
from dispatchlab.lessons.material import INDEX, PAGES, ROOT
from dispatchlab.website import index_page, lesson_page
from dispatchlab.website.contents import Contents
from dispatchlab.website.links import Links
from dispatchlab.widgets.rendering import render

_THEME = Path(__file__).with_name("theme")
_WIDGETS = Path(dispatchlab.widgets.__file__).with_name("templates")
_SETTINGS = {
    "project": "Dispatch Lab",
    "html_title": "Dispatch Lab",
    "extensions": ["myst_parser"],
    "source_suffix": {".md": "markdown"},
    # `Links` resolves them, since they name notebooks and other files that Sphinx does not see.
    "myst_all_links_external": True,
    # Jupyter shows these as plain text.
    "myst_disable_syntax": ["myst_line_comment", "myst_target", "myst_block_break", "myst_role"],
    "smartquotes": False,
    "highlight_language": "text",
    "html_theme": "furo",
    "html_theme_options": {"top_of_page_buttons": []},
    "html_css_files": ["widgets.css", "reading.css"],
    "html_js_files": ["reading.js", "player.js"],
    "html_copy_source": False,
    "html_use_index": False,
    "html_show_copyright": False,
    "html_math_renderer": None,
}


def add_pages(site: Path, contents: Contents, scratch: Path) -> None:
    """Build the pages into a site's root, in place of JupyterLite's own front page."""
    source, static = scratch / "source", scratch / "static"
    origins = _write_pages(source, contents)
    _copy_pictures(site, contents)
    shutil.copytree(_THEME, static)
    for name in ("widgets.css", "player.js"):
        shutil.copyfile(_WIDGETS / name, static / name)
    settings = _SETTINGS | {"html_static_path": [str(static)]}
    with docutils_namespace():
        sphinx = Sphinx(
            source, None, scratch / "html", scratch / "doctrees", "html", settings,
            status=None, warning=io.StringIO(),
        )  # fmt: skip
        links = Links(origins, _places(origins, contents))
        sphinx.connect("doctree-read", links.rewrite, priority=100)
        sphinx.connect("html-page-context", _give_captions_a_level, priority=900)
        sphinx.build()
    shutil.copytree(scratch / "html", site, dirs_exist_ok=True)
    # Otherwise GitHub Pages leaves out each folder whose name starts with an underscore.
    (site / ".nojekyll").touch()


def _give_captions_a_level(
    sphinx: Sphinx, page: str, template: str, context: dict[str, Any], tree: object
) -> None:
    """Complete the menu's headings, which a screen reader cannot place without a level."""
    menu = context["furo_navigation_tree"]
    context["furo_navigation_tree"] = menu.replace('"heading"', '"heading" aria-level="2"')


def _page_of(notebook: str) -> str:
    name = notebook.removesuffix(".ipynb")
    return name if notebook in PAGES else f"lessons/{name}"


def _write_pages(source: Path, contents: Contents) -> dict[str, str]:
    """Write every page as MyST. Give, by each one's name, the path that its links start from."""
    origins, lessons = {}, contents.lessons()
    for path in [*lessons, *(page for page in PAGES if page != INDEX)]:
        name, outputs = _page_of(path), contents.outputs.get(path, {})
        text = lesson_page.as_myst(contents.notebook(path), path, outputs, "../" * name.count("/"))
        write_atomically(source / f"{name}.md", text)
        origins[name] = f"notebooks/{path}"
    for guide in contents.guides:
        write_atomically(source / "guides" / guide.name, guide.read_bytes())
        origins[f"guides/{guide.stem}"] = f"docs/{guide.name}"
    write_atomically(source / "index.md", _front_page(contents, list(origins)))
    return origins | {"index": f"notebooks/{INDEX}"}


def _front_page(contents: Contents, pages: list[str]) -> str:
    first, title = next(iter(contents.lessons().items()))
    welcome = render(
        "welcome.html",
        package=__package__,
        title=title.replace("`", ""),
        start=lesson_page.lab_link(first),
        read=f"{_page_of(first)}.html",
        resume=lesson_page.lab_link(INDEX),
        is_a_course=contents.is_a_course,
    )
    guides = [page for page in pages if page.startswith("guides/")]
    return "\n\n".join(
        [
            "# Dispatch Lab",
            lesson_page.raw(welcome),
            "## The lessons",
            index_page.list_in(contents.notebook(INDEX)),
            _contents_list("Lessons", [page for page in pages if page not in guides]),
            _contents_list("Guides", guides),
        ]
    )


def _contents_list(caption: str, pages: list[str]) -> str:
    return "\n".join(["```{toctree}", f":caption: {caption}", ":hidden:", "", *pages, "```"])


def _places(origins: dict[str, str], contents: Contents) -> dict[str, str]:
    places = {f"notebooks/{path}": f"files/{path}" for path in contents.files}
    places |= {origin: f"{name}.html" for name, origin in origins.items()}
    return places | {"README.md": "index.html", "solutions/index.md": "index.html"}


def _copy_pictures(site: Path, contents: Contents) -> None:
    shutil.copytree(ROOT / "docs" / "images", site / "guides" / "images")
    for path, content in contents.files.items():
        if (mimetypes.guess_type(path)[0] or "").startswith("image/"):
            write_atomically(site / "lessons" / path, content)
