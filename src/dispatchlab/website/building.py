"""Builds a whole site, and only then puts it into its folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from dispatchlab.website import destination, downloads


def build_site(folder: Path, course: Path | None, say: Callable[[str], None]) -> None:
    """Write the site of our lessons, or of a course's released ones. `say` reports each stage."""
    destination.require_free(folder)
    downloads.require_tools()
    from dispatchlab.website import contents, imports, jupyterlite, reading

    held = contents.of_our_lessons() if course is None else contents.of_a_course(course, folder)
    say(f"Lessons: {', '.join(Path(path).stem for path in held.lessons())}")
    with tempfile.TemporaryDirectory(prefix="dispatchlab-site-") as name:
        scratch = Path(name).resolve()
        site = scratch / "site"
        say("Building JupyterLite, and getting Python for it from npm and PyPI.")
        jupyterlite.add_jupyterlite(site, held, scratch)
        for lesson, missing in imports.missing_packages(held, site).items():
            say(
                f"Warning: {lesson} imports {', '.join(missing)}, which the site does not have. "
                "The cells that need that will fail in a browser."
            )
        say("Building the pages to read.")
        reading.add_pages(site, held, scratch / "pages")
        destination.publish(site, folder)
