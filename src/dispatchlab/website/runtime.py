"""The Python that a site's kernel runs: Pyodide, the pinned wheels, and one of Dispatch Lab."""

import hashlib
import importlib.metadata
import io
import json
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

import dispatchlab
from dispatchlab.capstone.export import licence
from dispatchlab.lessons.folder import visible_files
from dispatchlab.transcript import JsonObject
from dispatchlab.website import downloads
from dispatchlab.website.contents import Contents

FOLDER = "pyodide"
_PYODIDES_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
_NOT_FOR_A_TAB = ("_course/", "authoring/", "mutation/", "website/")
_STARTUP = "/lib/python3.14/site-packages/dispatchlab/workspace/tab_startup.py"
# These are large, and most lessons do without them. The kernel gets each when it is imported.
_WHEN_IMPORTED = ("anthropic", "mcp", "numpy")
_NAMES_IN_JUPYTERLITE = ("ipykernel", "piplite", "pyodide_kernel")


def add_runtime(site: Path, contents: Contents, kernel_wheels: Path, scratch: Path) -> JsonObject:
    """Put Python and its packages into a site, and give the kernel's settings that load them."""
    folder = site / FOLDER
    folder.mkdir()
    pyodide = downloads.npm_package(downloads.PYODIDE, scratch / "pyodide")
    for name in _PYODIDES_FILES:
        (folder / name).write_bytes(pyodide[name])
    wheels = downloads.wheels(scratch / "wheels")
    wheels += [next(kernel_wheels.glob(f"{name}-*.whl")) for name in _NAMES_IN_JUPYTERLITE]
    for wheel in wheels:
        shutil.copyfile(wheel, folder / wheel.name)
    _add_markupsafe(folder, downloads.markupsafe(scratch / "markupsafe"))
    # JupyterLite insists on this name. The real one has 5,000 files, and completion works without.
    _add_wheel(folder, "jedi", "0", {"jedi-0.dist-info/METADATA": b"Name: jedi\nVersion: 0\n"})
    _add_dispatchlab(folder, contents, downloads.npm_package(downloads.RE2JS, scratch / "re2js"))

    packages = {entry["name"]: entry for entry in map(_lock_entry, sorted(folder.glob("*.whl")))}
    info = json.loads(pyodide["pyodide-lock.json"])["info"]
    lock = json.dumps({"info": info, "packages": packages}, indent=1).encode()
    # A name that changes with the content keeps a browser's cache from mixing two versions.
    lock_name = f"lock-{_mark(lock)}.json"
    (folder / lock_name).write_bytes(lock)
    return {
        "pyodideUrl": f"./{FOLDER}/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {
            "lockFileURL": f"{FOLDER}/{lock_name}",
            "packages": [name for name in packages if name not in _WHEN_IMPORTED],
            "env": {"HOME": "/home/pyodide", "PYTHONSTARTUP": _STARTUP},
        },
    }


def _add_markupsafe(folder: Path, wheel: Path) -> None:
    name, version, *_ = wheel.name.split("-")
    with zipfile.ZipFile(wheel) as packed:
        wanted = (path for path in packed.namelist() if not path.endswith((".so", "/")))
        _add_wheel(folder, name, version, {path: packed.read(path) for path in wanted})


def _add_dispatchlab(folder: Path, contents: Contents, re2js: Mapping[str, bytes]) -> None:
    source = visible_files(Path(dispatchlab.__file__).parent)
    files = {n: path.read_bytes() for n, path in source.items() if not n.startswith(_NOT_FOR_A_TAB)}
    files["tab/re2js.cjs"] = re2js["build/index.cjs"]
    files["tab/re2js.LICENSE"] = re2js["LICENSE"]
    files |= _inside("_course/notebooks", contents.files)
    files |= _inside("_course/solutions", contents.installed)
    version = importlib.metadata.version("dispatchlab")
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: dispatchlab\nVersion: {version}\n".encode(),
        "licenses/LICENSE": licence().encode(),
        "entry_points.txt": b"[pytest11]\ndispatchlab = dispatchlab.pytest_plugin\n",
    }
    files = _inside("dispatchlab", files) | _inside(f"dispatchlab-{version}.dist-info", about)
    _add_wheel(folder, "dispatchlab", version, files)


def _inside(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _add_wheel(folder: Path, name: str, version: str, files: Mapping[str, bytes]) -> None:
    """Write a wheel of pure Python, whose bytes depend on nothing but its files."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in sorted(files):
            archive.writestr(zipfile.ZipInfo(path), files[path], zipfile.ZIP_DEFLATED)
    content = packed.getvalue()
    (folder / f"{name}-{version}-0{_mark(content)}-py3-none-any.whl").write_bytes(content)


def _lock_entry(wheel: Path) -> JsonObject:
    name, version, *_ = wheel.name.split("-")
    return {
        "name": name.lower().replace("_", "-").replace(".", "-"),
        "version": version,
        "file_name": wheel.name,
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
        "install_dir": "site",
        "package_type": "package",
        "imports": [name] if name in _WHEN_IMPORTED else [],
        "depends": [],
    }


def _mark(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
