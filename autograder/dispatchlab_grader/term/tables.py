"""A dict of typed values that is kept in a table of an SQLite database."""

import json
import sqlite3
from collections.abc import Iterator, MutableMapping
from typing import Generic, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


class Table(MutableMapping[str, T], Generic[T]):
    """The values of one table, in the order in which their keys were added.

    A value that is changed in place is saved only when it is assigned to its key again.
    """

    def __init__(self, database: sqlite3.Connection, name: str, kind: type[T]) -> None:
        self._database = database
        self._name = name
        self._shape = TypeAdapter(kind)
        database.execute(f"create table if not exists {name} (key text primary key, value text)")
        self._texts = dict(database.execute(f"select key, value from {name} order by rowid"))
        self._values: dict[str, T] = {}

    def __getitem__(self, key: str) -> T:
        if key not in self._values:
            self._values[key] = self._shape.validate_python(json.loads(self._texts[key]))
        return self._values[key]

    def __setitem__(self, key: str, value: T) -> None:
        # Not pydantic's own JSON, which refuses the half characters that a notebook can hold.
        text = json.dumps(self._shape.dump_python(value), default=str)
        if text != self._texts.get(key):
            upsert = "values (?, ?) on conflict (key) do update set value = excluded.value"
            self._database.execute(f"insert into {self._name} {upsert}", (key, text))
        self._texts[key], self._values[key] = text, value

    def __delitem__(self, key: str) -> None:
        del self._texts[key]
        self._values.pop(key, None)
        self._database.execute(f"delete from {self._name} where key = ?", (key,))

    def __contains__(self, key: object) -> bool:
        return key in self._texts

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._texts))

    def __len__(self) -> int:
        return len(self._texts)
