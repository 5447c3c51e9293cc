"""The packages that a kernel does not start with: stand-ins for two, and others when imported."""

import contextlib
import hashlib
import hmac
import io
import sys
import zipfile
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import NoReturn

import js
import pyodide_js
from pyodide.ffi import JsException

from dispatchlab.tab import re2


class _KeyDerivation:
    """HKDF with SHA-256, for a key of one block (RFC 5869). Every `MCPServer` derives one."""

    def __init__(self, algorithm: object, length: int, salt: bytes | None, info: bytes) -> None:
        self._length, self._salt, self._info = length, salt or b"", info

    def derive(self, secret: bytes) -> bytes:
        extracted = hmac.digest(self._salt, secret, "sha256")
        return hmac.digest(extracted, self._info + b"\x01", "sha256")[: self._length]


class _NoCipher:
    """The cipher that an `MCPServer` makes, and uses only to ask its client a question."""

    def __init__(self, key: bytes) -> None:
        pass

    def encrypt(self, *arguments: object) -> NoReturn:
        raise RuntimeError("This needs the package cryptography, which cannot run in a browser.")

    decrypt = encrypt


_WHAT_MCP_IMPORTS: dict[str, dict[str, object]] = {
    "cryptography.exceptions": {"InvalidTag": type("InvalidTag", (Exception,), {})},
    "cryptography.hazmat.primitives.ciphers.aead": {"AESGCM": _NoCipher},
    "cryptography.hazmat.primitives.hashes": {"SHA256": hashlib.sha256},
    "cryptography.hazmat.primitives.kdf.hkdf": {"HKDF": _KeyDerivation},
}


class _Downloader:
    """The last resort of `import`: it gets a wheel of the site's, and lets the search go on."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        listed = getattr(pyodide_js.lockfile.packages, name, None) if path is None else None
        if listed is None or name not in listed.imports:
            return None
        # An import cannot await, as Pyodide's own loading of packages would have it do.
        request = js.XMLHttpRequest.new()
        request.open("GET", pyodide_js.lockfileBaseUrl + listed.file_name, False)
        request.responseType = "arraybuffer"
        with contextlib.suppress(JsException):
            request.send()
        if request.status != 200:
            raise ImportError(f"{name} could not be downloaded. Are you online?", name=name)
        with zipfile.ZipFile(io.BytesIO(request.response.to_bytes())) as wheel:
            wheel.extractall(Path(__file__).parents[2])
        PathFinder.invalidate_caches()
        return PathFinder.find_spec(name)


def install() -> None:
    sys.meta_path.append(_Downloader())
    sys.modules["re2"] = re2
    for name, contents in _WHAT_MCP_IMPORTS.items():
        vars(sys.modules.setdefault(name, ModuleType(name))).update(contents)
