"""A safe reader for zip files from strangers. Nothing is unpacked until the listing has passed."""

import stat
import unicodedata
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from dispatchlab.errors import InputError

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


class Archive:
    """An open zip file whose listing is within the limits and has no unsafe path or link.

    Attributes:
        files: The unpacked size of each file, by its relative path.
    """

    def __init__(self, source: Path | IO[bytes], name: str, max_files: int, max_bytes: int) -> None:
        self._name = name
        try:
            self._zip = zipfile.ZipFile(source)
        except _DAMAGE as error:
            raise InputError(f"{name} is damaged, or is not a zip file: {error}") from None
        members = self._zip.infolist()
        if len(members) > max_files:
            raise InputError(f"{name} holds more than {max_files:,} files.")
        if sum(member.file_size for member in members) > max_bytes:
            raise InputError(f"{name} is too large: over {max_bytes // 2**20:,} MB unpacked.")
        paths = {member: self._safe_path(member) for member in members}
        self._members = {
            path: member for member, path in paths.items() if member.filename[-1] not in "/\\"
        }
        self.files = {path: member.file_size for path, member in self._members.items()}

    def read(self, path: PurePosixPath) -> bytes:
        """Unpack one of `files`, or raise `InputError` if it is damaged."""
        try:
            with self._zip.open(self._members[path]) as member:
                return member.read(self.files[path] + 1)
        except _DAMAGE as error:
            raise InputError(f"{self._name} is damaged at {path}: {error}") from None

    def _safe_path(self, member: zipfile.ZipInfo) -> PurePosixPath:
        name = _decoded(member).replace("\\", "/")
        path = PurePosixPath(unicodedata.normalize("NFC", name))
        if not name or ".." in path.parts or PureWindowsPath(name).anchor:
            raise InputError(f"{self._name} holds a path that leads outside it: {name}")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise InputError(f"{self._name} holds a link, which is not allowed: {name}")
        return path


def _decoded(member: zipfile.ZipInfo) -> str:
    """Decode a member's name. macOS writes names in UTF-8 without the flag that says so."""
    try:
        is_flagged = member.flag_bits & 0x800
        return member.filename if is_flagged else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename
