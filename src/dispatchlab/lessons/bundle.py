"""A bundle: a zip of a learner's folder, with a manifest that says whose it is."""

from pathlib import PurePosixPath
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from dispatchlab.archives import Archive
from dispatchlab.documents import explain
from dispatchlab.errors import InputError

MANIFEST = PurePosixPath("dispatchlab-bundle.json")
SUFFIX = ".dispatchlab.zip"
BACKUPS = "backups"
MAX_FILES = 5_000
MAX_BYTES = 200 * 2**20


class Manifest(BaseModel):
    format: Literal["dispatchlab.bundle/1"] = "dispatchlab.bundle/1"
    student: str
    created: AwareDatetime


def read_manifest(archive: Archive, name: str) -> Manifest:
    if MANIFEST not in archive.files:
        raise InputError(f"{name} is not a Dispatch Lab bundle: it has no {MANIFEST}.")
    try:
        return Manifest.model_validate_json(archive.read(MANIFEST))
    except ValidationError as error:
        problem = explain(error.errors()[0])
        raise InputError(f"{name} is damaged, or is from a newer version. {problem}") from None
