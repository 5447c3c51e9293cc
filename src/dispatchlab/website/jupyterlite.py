"""JupyterLite, with a site's notebooks, its Python and the script that looks after stored work."""

import hashlib
import json
import shutil
import sys
from pathlib import Path

from jupyter_core.paths import jupyter_path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.transcript import JsonObject
from dispatchlab.website.contents import Contents
from dispatchlab.website.downloads import run_tool
from dispatchlab.website.runtime import add_runtime

_KERNEL = "@jupyterlite/pyodide-kernel-extension"
_EXTENSIONS = (_KERNEL, "@jupyter-widgets/jupyterlab-manager", "anywidget")
SCRIPTS = Path(__file__).with_name("lab")
_STORES = ["asyncStorage", "memoryStorageDriver"]
_LAB_SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 1},
    "@jupyterlab/notebook-extension:tracker": {"autoStartDefaultKernel": True},
}


def add_jupyterlite(site: Path, contents: Contents, scratch: Path) -> None:
    """Build JupyterLite into `site`, which must not exist yet."""
    _build(site, contents, scratch / "lite")
    kernel_wheels = site / "extensions" / _KERNEL / "static" / "pypi"
    kernel = add_runtime(site, contents, kernel_wheels, scratch)
    _configure(site, kernel, _edition_of(contents))
    _add_scripts(site / "lab")


def _build(site: Path, contents: Contents, project: Path) -> None:
    for name, content in contents.files.items():
        write_atomically(project / "files" / name, content)
    options = {
        "apps": ["lab"],
        "output_dir": str(site),
        "federated_extensions": [str(_installed(name)) for name in _EXTENSIONS],
        "ignore_sys_prefix": True,
        # By default, folders with such names as lib and build are left out.
        "ignore_contents": [],
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
    }
    write_atomically(project / "jupyter_lite_config.json", json.dumps({"LiteBuildConfig": options}))
    command = [sys.executable, "-m", "jupyterlite_core", "build"]
    run_tool(command, project, "JupyterLite's build failed")


def _installed(extension: str) -> Path:
    for folder in jupyter_path("labextensions"):
        if Path(folder, extension, "package.json").is_file():
            return Path(folder, extension)
    raise InputError(f"The JupyterLab extension {extension} is missing. Install dispatchlab[site].")


def _configure(site: Path, kernel: JsonObject, edition: str) -> None:
    path = site / "jupyter-lite.json"
    settings = json.loads(path.read_bytes())
    settings["jupyter-config-data"] |= {
        "appName": "Dispatch Lab",
        "dispatchlabEdition": edition,
        "exposeAppInBrowser": True,
        # Where nothing may be stored, the lessons still run, and the page says that.
        "enableMemoryStorage": True,
        **{f"{what}StorageDrivers": _STORES for what in ("contents", "settings", "workspaces")},
        "litePluginSettings": {f"{_KERNEL}:kernel": kernel},
        "settingsOverrides": _LAB_SETTINGS,
    }
    write_atomically(path, json.dumps(settings, indent=1))


def _edition_of(contents: Contents) -> str:
    """Hash the lessons, so that the page can tell when stored copies must be brought up to date."""
    hashed = hashlib.sha256()
    for name, content in sorted(contents.files.items()):
        hashed.update(name.encode() + b"\0" + content)
    return hashed.hexdigest()[:16]


def _add_scripts(lab: Path) -> None:
    """Have the page load our scripts before JupyterLite's own."""
    sources = b"".join(path.read_bytes() for path in sorted(SCRIPTS.iterdir()))
    folder = f"dispatchlab-{hashlib.sha256(sources).hexdigest()[:12]}"
    shutil.copytree(SCRIPTS, lab / folder)
    page, start = (lab / "index.html").read_text(encoding="utf-8"), "await import("
    if page.count(start) != 1:
        raise InputError("This version of JupyterLite is not the one in dispatchlab[site].")
    page = page.replace(start, f"await import('./{folder}/main.js');\n        {start}")
    page = page.replace("<html>", '<html lang="en">').replace(
        "</head>", f'<link rel="stylesheet" href="{folder}/strip.css"></head>'
    )
    write_atomically(lab / "index.html", page)
