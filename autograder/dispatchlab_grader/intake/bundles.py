"""Whose a loose bundle is, from the id that was typed in it and from its file's name."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from dispatchlab_grader.intake.examining import Found
from dispatchlab_grader.intake.naming import is_only_a_version
from dispatchlab_grader.intake.platforms import Owner
from dispatchlab_grader.term.identity import Identity, safe_id


def owners_of_bundles(
    found: Mapping[PurePosixPath, list[Found]],
    owners: Mapping[PurePosixPath, Owner],
    is_known: Callable[[str], bool],
) -> dict[PurePosixPath, Owner]:
    """Give each loose bundle to the student whom it names, unless its file names another."""
    typed_ids = {
        path: safe_id(first.manifest.student)
        for path, (first, *_) in found.items()
        if owners[path].is_loose and first.manifest and first.manifest.student.strip()
    }
    other_names = defaultdict(set)
    for path, typed in typed_ids.items():
        named = owners[path].identity.first_id
        if not is_only_a_version(named) and not _holds(named, typed):
            other_names[typed].add(named)
    signed = {}
    for path, typed in typed_ids.items():
        named, identity = owners[path].identity.first_id, Identity({"id": typed})
        if named in other_names[typed] and (is_known(named) or len(other_names[typed]) > 1):
            identity = Identity(doubt=f"Its name says {named}, but the id typed in it is {typed}.")
        signed[path] = replace(owners[path], identity=identity)
    return signed


def _holds(file_name: str, typed: str) -> bool:
    """`export` makes `a_b.zip` of the id `a b`, and a student may add to that."""
    first, second = (re.sub(r"[\W_]+", " ", text).casefold() for text in (file_name, typed))
    return f" {second} " in f" {first} "
