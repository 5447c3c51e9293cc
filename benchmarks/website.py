"""Times lesson 0's first check on the site and on a desktop, and weighs the pages to read."""

import compileall
import functools
import http.server
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from dispatchlab.lessons.cells import role_of
from dispatchlab.lessons.material import ROOT, learner_copy, lesson_names

sys.path.insert(0, str(ROOT / "tests"))
from support.browser import TOKEN, chromium, jupyterlab
from support.commands import dispatchlab
from support.website import ONLY_LOOPBACK

RUNS = 3
LESSON = lesson_names()[0]
NOTEBOOK = f"{LESSON}/{LESSON}.ipynb"
FIRST_CHECK = [role_of(cell) for cell in learner_copy(LESSON)["cells"]].index("test")
_RUN_TO_THE_CHECK = """async (place) => {
  const panel = jupyterapp.shell.currentWidget;
  await Promise.all([panel.context.ready, panel.sessionContext.ready]);
  panel.content.activeCellIndex = place;
  await jupyterapp.commands.execute("notebook:run-all-above");
  panel.content.activeCellIndex = place;
  panel.content.deselectAll();
  await jupyterapp.commands.execute("notebook:run-cell");
  return JSON.stringify(panel.content.widgets[place].model.outputs.toJSON());
}"""
sent: list[int] = []


class Counting(http.server.SimpleHTTPRequestHandler):
    """The handler of `python -m http.server`, which compresses nothing. It notes each size."""

    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "Content-Length":
            sent.append(int(value))
        super().send_header(keyword, value)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def in_a_new_browser(visit: Callable[[Any], object]) -> tuple[float, float]:
    """Give the seconds that a visit took, and the megabytes that the site sent for it."""
    with chromium(*ONLY_LOOPBACK) as browser:
        page = browser.new_page()
        sent.clear()
        start = time.perf_counter()
        visit(page)
        return time.perf_counter() - start, sum(sent) / 1e6


def first_check(link: str) -> tuple[float, float]:
    def visit(page: Any) -> None:
        page.goto(link)
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session")
        assert "not attempted" in page.evaluate(_RUN_TO_THE_CHECK, FIRST_CHECK)

    return in_a_new_browser(visit)


def on_a_desktop() -> float:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        with jupyterlab(["dispatchlab", "start", str(home / "work")], home) as url:
            return first_check(f"{url}/lab/tree/{NOTEBOOK}?token={TOKEN}")[0]


def compare(url: str) -> None:
    link = f"{url}/lab/index.html?path={NOTEBOOK}"
    runs = [(*first_check(link), on_a_desktop()) for _ in range(RUNS)]
    for seconds, megabytes, desktop in runs:
        print(f"site {seconds:.1f} s after {megabytes:.1f} MB, desktop {desktop:.1f} s")
    site, _, desktop = map(median, zip(*runs, strict=True))
    print(f"medians: site {site:.1f} s, desktop {desktop:.1f} s, ratio {site / desktop:.1f}")


def weigh(url: str) -> None:
    def kilobytes(lesson: str) -> float:
        link = f"{url}/lessons/{lesson}/{lesson}.html"
        return 1000 * in_a_new_browser(lambda page: page.goto(link, wait_until="networkidle"))[1]

    sizes = {lesson: kilobytes(lesson) for lesson in lesson_names()}
    largest = max(sizes, key=sizes.__getitem__)
    print(f"pages: median {median(sizes.values()):.0f} kB, most {sizes[largest]:.0f} ({largest})")


def main() -> None:
    compileall.compile_dir(ROOT / "src", quiet=1)
    with tempfile.TemporaryDirectory() as root:
        start = time.perf_counter()
        dispatchlab("site", Path(root, "course"))
        size = sum(path.stat().st_size for path in Path(root).rglob("*") if path.is_file())
        print(f"built in {time.perf_counter() - start:.0f} s, {size / 1e6:.0f} MB")
        handler = functools.partial(Counting, directory=root)
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}/course"
            compare(url)
            weigh(url)
            server.shutdown()


if __name__ == "__main__":
    main()
