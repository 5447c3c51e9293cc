"""Drives a real JupyterLab in Chromium."""

import contextlib
import json
import os
import shutil
import sys

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from support.servers import PATIENCE, free_port, running

TOKEN = "test-token"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=PATIENCE)


@contextlib.contextmanager
def chromium(*options):
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=[*QUIET, *options])
        yield browser
        browser.close()


@contextlib.contextmanager
def jupyterlab(arguments, home, cwd=None):
    """`arguments` follow `python -m`. Gives the server's URL."""
    settings = home / "settings" / "@jupyterlab"
    # `dispatchlab start` must turn these off by itself.
    no_news = {"apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False}}
    for plugin, values in {
        **(no_news if arguments[0] == "jupyterlab" else {}),
        "notebook-extension/tracker": {"windowingMode": "none"},
        "apputils-extension/themes": {"adaptive-theme": True},
    }.items():
        path = settings / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    port = free_port()
    command = [sys.executable, "-m", *arguments, "--no-browser", "--allow-root", f"--port={port}"]
    command += ["--ip=127.0.0.1", f"--IdentityProvider.token={TOKEN}"]
    command += ["--expose-app-in-browser"] if arguments[0] == "jupyterlab" else []
    environment = {
        **os.environ,
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "JUPYTER_DATA_DIR": str(home / "data"),
    }
    url = f"http://127.0.0.1:{port}"
    with (
        open(home / "jupyter.log", "wb") as log,
        running(command, f"{url}/api", env=environment, cwd=cwd, stdout=log, stderr=log),
    ):
        yield url


def serious_violations_in(page, context=None):
    found = Axe().run(page, context=context).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    return [
        (v["id"], v["nodes"][0]["html"][:200], v["nodes"][0]["failureSummary"]) for v in serious
    ]


class Lab:
    def __init__(self, page, url):
        self.page, self.url = page, url
        page.set_default_timeout(PATIENCE)

    def open(self, path=None):
        self.page.goto(f"{self.url}{f'/lab/tree/{path}' if path else '/'}?token={TOKEN}")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        session = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session"
        self.page.wait_for_function(f"{session}?.kernel?.status == 'idle'")

    def command(self, name):
        self.page.evaluate("name => window.jupyterapp.commands.execute(name).then(() => 0)", name)

    def cell(self, text):
        cells = self.page.locator(".jp-NotebookPanel:visible .jp-CodeCell")
        return cells.filter(has=self.page.locator(".jp-InputArea", has_text=text)).first

    def type_over(self, text, replacement):
        self.cell(text).locator(".cm-content").click(position={"x": 5, "y": 5})
        if replacement is not None:
            self.page.keyboard.press("ControlOrMeta+A")
            self.page.keyboard.insert_text(replacement)

    def run(self, text, replacement=None):
        """Run the first cell that holds `text`, after typing `replacement` over it."""
        self.type_over(text, replacement)
        self.command("notebook:run-cell")
        return self.cell(text).locator(".jp-OutputArea")
