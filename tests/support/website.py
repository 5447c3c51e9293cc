"""Serves a built site under a path prefix, and drives it in a Chromium that can reach no other host."""

import contextlib
import subprocess
import sys
from urllib.parse import parse_qs, unquote, urlsplit

from bs4 import BeautifulSoup
from playwright.sync_api import expect

from support.browser import Lab
from support.servers import PATIENCE, free_port, running

PREFIX = "some/where else"
ONLY_LOOPBACK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_RUN = """async ([cells, patience]) => {
  const results = [];
  for (const code of cells) {
    const outputs = [];
    const running = window.testKernel.requestExecute({ code, stop_on_error: false, allow_stdin: false });
    running.onIOPub = ({ header, content }) => {
      if (["stream", "display_data", "execute_result", "error"].includes(header.msg_type)) {
        outputs.push({ output_type: header.msg_type, ...content });
      }
    };
    const late = new Promise((_, fail) => setTimeout(fail, patience, new Error(`No end to ${code}`)));
    await Promise.race([running.done, late]);
    results.push(outputs);
  }
  return results;
}"""


@contextlib.contextmanager
def hosted(root):
    """Serve a folder that holds a site at `PREFIX`, and give the site's URL."""
    port = free_port()
    command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(port)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with running(command, f"http://127.0.0.1:{port}/", cwd=root, **quiet):
        yield f"http://127.0.0.1:{port}/{PREFIX.replace(' ', '%20')}"


class Lite(Lab):
    def open(self, path):
        self.page.goto(f"{self.url}/lab/index.html?path={path}")
        self.wait_for(path)

    def open_for_typing(self, path):
        """Open a notebook, and shut down its kernel, which would only slow the test."""
        self.page.goto(f"{self.url}/lab/index.html?path={path}")
        self._until_shown(path)
        self.page.wait_for_function("jupyterapp.shell.currentWidget.sessionContext.session")
        self.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        self.until_saved()

    def wait_for(self, path):
        self._until_shown(path)
        self.wait_for_kernel()

    def _until_shown(self, path):
        # A page that is not in front opens the notebook, but gives it no focus.
        self.page.bring_to_front()
        shown = """path => {
          const shell = window.jupyterapp?.shell;
          const panel = [...(shell?.widgets("main") ?? [])].find(each => each.isVisible && each.context?.path == path);
          if (panel) shell.activateById(panel.id);
          return panel && shell.currentWidget == panel;
        }"""
        self.page.wait_for_function(shown, arg=path)

    def cell(self, text):
        self.page.evaluate(
            """async text => {
              const notebook = jupyterapp.shell.currentWidget.content;
              const place = notebook.widgets.findIndex(({ model }) => model.type == "code" && model.sharedModel.getSource().includes(text));
              await notebook.scrollToItem(place, "start");
            }""",
            text,
        )
        return super().cell(text)

    def add_and_run(self, source):
        """Run code in a new cell, below the active one."""
        self.command("notebook:insert-cell-below")
        self.page.evaluate(
            "source => jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.setSource(source)",
            source,
        )
        self.page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")
        return self.page.locator(".jp-NotebookPanel:visible .jp-Cell.jp-mod-active .jp-OutputArea")

    def sources(self):
        return self.page.evaluate(
            "jupyterapp.shell.currentWidget.content.widgets.map(cell => cell.model.sharedModel.getSource())"
        )

    def until_it_holds(self, source):
        cells = "(jupyterapp.shell.currentWidget?.content.widgets ?? [])"
        found = f"source => {cells}.some(cell => cell.model.sharedModel.getSource() == source)"
        self.page.wait_for_function(found, arg=source)

    def until_saved(self):
        """Wait for the page to save by itself."""
        self.page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")

    def hand_in(self, student, folder):
        self.page.get_by_role("button", name="Hand in").click()
        self.page.get_by_label("Student id").fill(student)
        self.page.get_by_role("button", name="Make a bundle").click()
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=f"Download {student}").click()
        path = folder / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def restore(self, bundle):
        self.page.get_by_role("button", name="Hand in").click()
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Restore a bundle").click()
        chooser.value.set_files(bundle)
        expect(self.page.get_by_text(f"Restored {bundle.name}")).to_be_visible(timeout=PATIENCE)

    @contextlib.contextmanager
    def kernel_in(self, folder):
        """Start a kernel with no notebook. Gives a function from cells to their outputs."""
        self.page.evaluate(
            """async folder => {
              const options = { path: `${folder}/test.ipynb`, name: "test", type: "notebook", kernel: { name: "python" } };
              window.testSession = await jupyterapp.serviceManager.sessions.startNew(options);
              window.testKernel = testSession.kernel;
            }""",
            folder,
        )
        yield self.execute
        self.page.evaluate("testSession.shutdown()")

    def execute(self, *cells):
        """Run cells in the page's `testKernel`, and give the outputs of each."""
        return self.page.evaluate(_RUN, [list(cells), PATIENCE])

    def open_without_a_notebook(self):
        self.page.goto(f"{self.url}/lab/index.html")
        self.page.wait_for_function("window.jupyterapp && navigator.serviceWorker.controller")
        self.page.evaluate("jupyterapp.restored.then(() => 0)")


def printed(outputs):
    """All that a cell printed, showed as text or raised."""
    return "".join(
        each.get("text")
        or each.get("data", {}).get("text/plain")
        or "\n".join(each.get("traceback", ()))
        for each in outputs
    )


def pages_in(site):
    pages = [*site.glob("*.html"), *site.glob("lessons/**/*.html"), *site.glob("guides/*.html")]
    return {page: BeautifulSoup(page.read_bytes(), "html.parser") for page in pages}


def broken_links(site):
    """List each link that leads nowhere or out of the path prefix, and each thing loaded from afar."""
    pages, broken = pages_in(site), []
    anchors = {page: {"", *(e["id"] for e in soup.select("[id]"))} for page, soup in pages.items()}
    for page, soup in pages.items():
        for element in soup.select("[href], [src]"):
            address = urlsplit(element.get("href") or element.get("src") or "")
            if address.scheme == "data" or (address.scheme and element.name == "a"):
                continue
            target = (page.parent / unquote(address.path)).resolve() if address.path else page
            opened = [site / "files" / path for path in parse_qs(address.query).get("path", [])]
            is_whole = target.is_relative_to(site) and all(p.is_file() for p in (target, *opened))
            if address.netloc or not is_whole or address.fragment not in anchors.get(target, {""}):
                broken.append((page.name, address.geturl()))
    return broken
