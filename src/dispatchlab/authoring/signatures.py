"""The MyST role `signature`, which prints a function's signature as the code has it."""

import inspect
import pkgutil
import re
from pathlib import Path

from dispatchlab.errors import LessonError

_ROLE = re.compile(r"\{signature\}`([\w.]+)(?: as ([\w.]+))?`")


def with_signatures(prose: str, path: Path, first_line: int) -> str:
    """Replace each {signature}`package.function` with `function(its, parameters=1)`.

    {signature}`package.function as other.name` prints it under the name that the lesson uses.
    """

    def written_out(role: re.Match[str]) -> str:
        try:
            signature = inspect.signature(pkgutil.resolve_name(role[1]))
        except (AttributeError, ImportError, TypeError, ValueError) as error:
            line = first_line + prose.count("\n", 0, role.start())
            raise LessonError(path, line, f"{role[1]} has no signature: {error}.") from None
        plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        return f"`{role[2] or role[1].rpartition('.')[2]}{inspect.Signature(plain)}`"

    return _ROLE.sub(written_out, prose)
