"""The reader for a file of cases."""

import os
from pathlib import Path

from pydantic import ValidationError

from dispatchlab.documents import explain, read_document
from dispatchlab.errors import InputError
from dispatchlab.evals import defaults
from dispatchlab.evals.cases import Case
from dispatchlab.evals.fitting import fitted
from dispatchlab.evals.playing import make_world
from dispatchlab.evals.worlds import World, WorldMaker


def load_cases(
    path: str | os.PathLike[str] | None = None, *, world: WorldMaker | None = None
) -> list[Case]:
    """Read the cases in a YAML or JSON file, and hold them to the tools of `world`.

    The defaults are the course's eleven cases and its shop.
    """
    return read_cases(Path(path or defaults.cases_file()), make_world(world))


def read_cases(path: Path, world: World) -> list[Case]:
    """Read a file of cases for a world that has been made already."""
    data = read_document(path)
    if isinstance(data, dict):
        data = data["cases"] if data.keys() == {"cases"} else [data]
    if not isinstance(data, list) or not data:
        raise InputError(f"{path}: expected a list of cases.")
    cases: dict[str, Case] = {}
    for position, item in enumerate(data, start=1):
        name = item.get("name") if isinstance(item, dict) else None
        where = f"{path}: case {name!r}" if name else f"{path}: case {position}"
        try:
            case = fitted(Case.model_validate(item), world)
        except ValidationError as error:
            raise InputError(f"{where}: {'; '.join(map(explain, error.errors()[:5]))}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if case.name in cases:
            raise InputError(f"{where}: name: an earlier case has the same name")
        cases[case.name] = case
    return list(cases.values())
