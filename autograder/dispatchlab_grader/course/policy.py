"""What `course.toml` says: due dates, extensions, the late policy, weights and excused work."""

import contextlib
import tomllib
import zoneinfo
from collections.abc import Collection
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import Annotated, Any

import tomlkit
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from dispatchlab.documents import explain
from dispatchlab.errors import InputError, suggestion

POLICY_FILE = "course.toml"
TEMPLATE = """\
# This course's dates and weights. Take the # off each line that you need, and then run
# `dispatchlab grade --course THIS_FOLDER`. Where this file is silent, what Formgrader set stands.

# timezone = "Europe/Berlin"    # of the dates below; the default is UTC

# [late]
# percent_per_day = 10          # of the assignment's points, for each day begun

# [lessons.LESSON]
# due = 2027-02-01T23:59:00
# weight = 2                    # the default is 1

# [students.STUDENT]
# extension_days = { LESSON = 3 }
# excused = ["LESSON"]
"""
_END_OF_THE_DAY = time(23, 59, 59)


def _moment(value: Any) -> Any:
    """Read a date that was typed in quotes, and take a day with no time to mean its end."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = tomllib.loads(f"due = {value}")["due"]
    if type(value) is date:
        value = datetime.combine(value, _END_OF_THE_DAY)
    if not isinstance(value, datetime) or not 1970 < value.year < 9000:
        raise ValueError("expected a date such as 2027-02-01T23:59:00")
    return value


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Late(_Section):
    percent_per_day: float = Field(ge=0, le=100)


class LessonPolicy(_Section):
    due: Annotated[datetime | None, BeforeValidator(_moment)] = None
    weight: float = Field(1, ge=0)


class StudentPolicy(_Section):
    extension_days: dict[str, Annotated[float, Field(ge=0, le=3650)]] = {}
    excused: list[str] = []


class Policy(_Section):
    """The content of `course.toml`. With no such file, it is silent on everything."""

    timezone: str = "UTC"
    late: Late | None = None
    lessons: dict[str, LessonPolicy] = {}
    students: dict[str, StudentPolicy] = {}

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        if name != "UTC" and name not in (known := zoneinfo.available_timezones()):
            raise ValueError(f"there is no time zone {name!r}.{suggestion(name, known)}")
        return name

    @property
    def zone(self) -> tzinfo:
        return zoneinfo.ZoneInfo(self.timezone)

    def due(self, assignment: str) -> datetime | None:
        stated = self.lessons[assignment].due if assignment in self.lessons else None
        return stated and stated.replace(tzinfo=stated.tzinfo or self.zone).astimezone(UTC)

    def weight(self, assignment: str) -> float:
        return self.lessons[assignment].weight if assignment in self.lessons else 1

    def extension(self, student: str, assignment: str, due: datetime | None) -> timedelta | None:
        """Give an extension that ends at the same time of day, though the clocks change in it."""
        theirs = self.students[student].extension_days if student in self.students else {}
        if assignment not in theirs:
            return None
        days = timedelta(days=theirs[assignment])
        return (due.astimezone(self.zone) + days).astimezone(UTC) - due if due else days

    def is_excused(self, student: str, assignment: str) -> bool:
        return student in self.students and assignment in self.students[student].excused


def read_policy(path: Path, assignments: Collection[str]) -> Policy:
    """Read a `course.toml`, and refuse any mistake in it."""
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        policy = Policy.model_validate(tomllib.loads(text))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}{_line_of(error, text)}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error.errors()[0])}") from None
    named = [(f"lessons.{name}", name) for name in policy.lessons]
    for student, theirs in policy.students.items():
        named += [(f"students.{student}.extension_days", name) for name in theirs.extension_days]
        named += [(f"students.{student}.excused", name) for name in theirs.excused]
    for key, name in named:
        if name not in assignments:
            advice = suggestion(name, assignments)
            raise InputError(f"{path}: {key}: the course has no lesson {name!r}.{advice}")
    return policy


def _line_of(error: tomllib.TOMLDecodeError, text: str) -> str:
    lines = enumerate(text.split("\n"), start=1)
    return "".join(f"\n    {line}" for number, line in lines if f"line {number}," in str(error))


def without_students_or_dates(text: str) -> str:
    """Give a valid `course.toml` as next year's course starts with it."""
    document = tomlkit.parse(text)
    document.pop("students", None)
    for lesson in document.get("lessons", {}).values():
        lesson.pop("due", None)
    return tomlkit.dumps(document)
