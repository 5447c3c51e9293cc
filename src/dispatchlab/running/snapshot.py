"""Remembers how modules looked, and finds what has been patched in them since."""

import builtins
import sys
from abc import ABCMeta
from collections.abc import Callable, Iterable, Iterator, ValuesView
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import attrgetter, is_
from types import FunctionType, ModuleType
from typing import Any

from dispatchlab.checking import Bug, Exercise, SuiteExercise
from dispatchlab.checking.cpython_internals import code_of, set_code
from dispatchlab.checking.rules import Rule
from dispatchlab.lessons.folder import PACKAGE_PREFIX

_BUILT_INS = dict(vars(builtins))
# The functions below get this copy, whatever a notebook does to the real built-ins.
globals()["__builtins__"] = _BUILT_INS
_ABSENT = object()
_PARTS_OF_AN_EXERCISE = (Exercise, SuiteExercise, Rule, Bug)


@dataclass(frozen=True)
class Patch:
    """One thing that has been replaced. `put` is given what is to stand in its place."""

    name: str
    put: Callable[[Any], object]
    original: object
    replacement: object

    def undo(self) -> None:
        self.put(self.original)

    def redo(self) -> None:
        self.put(self.replacement)


class Snapshot:
    """The members of some modules, and of the classes and the exercises in them.

    With `holds_data`, a changed constant counts too. Without, only what can be called does.
    """

    def __init__(self, *, holds_data: bool) -> None:
        self._holds_data = holds_data
        self.modules: dict[str, ModuleType] = {}
        self._settled: list[_Namespace] = []
        self._restless: list[_Namespace] = []
        self._views: list[ValuesView[object]] = []
        self._originals: list[object] = []
        self._functions: list[FunctionType] = []
        self._codes: list[object] = []
        self._lists: list[tuple[list[Any], list[Any]]] = []

    def add(self, modules: Iterable[ModuleType]) -> None:
        fresh = {each.__name__: each for each in modules if each.__name__ not in self.modules}
        self.modules.update(fresh)
        for name, module in fresh.items():
            # A lesson's checks may keep state of their own, such as a counter.
            holds_data = self._holds_data and not name.startswith(PACKAGE_PREFIX)
            self._add(module, module, holds_data)
        if fresh:
            self._settle(self._settled)

    def _add(self, owner: Any, module: ModuleType, holds_data: bool) -> None:
        is_of_an_exercise = isinstance(owner, _PARTS_OF_AN_EXERCISE)
        self._settled.append(_Namespace(owner, holds_data or is_of_an_exercise))
        for value in list(vars(owner).values()):
            if type(value) is FunctionType and module.__name__.startswith("dispatchlab"):
                self._functions.append(value)
                self._codes.append(code_of(value))
            elif type(value) is list and is_of_an_exercise:
                self._lists.append((value, list(value)))
                for item in (item for item in value if type(item) in _PARTS_OF_AN_EXERCISE):
                    self._add(item, module, holds_data)
            elif owner is module and _belongs_to(value, module):
                self._add(value, module, holds_data)

    def accept_changes(self) -> None:
        """Take the members as they are now for the originals."""
        for namespace in self._changed():
            namespace.originals = dict(namespace.members)

    def _changed(self) -> list["_Namespace"]:
        # Most namespaces never change, which one pass over all of their members can tell.
        is_same_count = sum(map(len, self._views)) == len(self._originals)
        if not (is_same_count and all(map(is_, chain.from_iterable(self._views), self._originals))):
            self._restless += [each for each in self._settled if not each.is_as_it_was()]
            self._settle([each for each in self._settled if each not in self._restless])
        return [namespace for namespace in self._restless if not namespace.is_as_it_was()]

    def _settle(self, namespaces: list["_Namespace"]) -> None:
        self._settled = namespaces
        self._views = [namespace.members.values() for namespace in namespaces]
        self._originals = list(chain.from_iterable(each.originals.values() for each in namespaces))

    def patches(self) -> list[Patch]:
        found = [patch for namespace in self._changed() for patch in namespace.patches()]
        for name, module in self.modules.items():
            if (now := sys.modules.get(name, module)) is not module:
                found.append(Patch(name, partial(sys.modules.__setitem__, name), module, now))
        if not all(map(is_, map(attrgetter("__code__"), self._functions), self._codes)):
            for function, code in zip(self._functions, self._codes, strict=True):
                if code_of(function) is not code:
                    put = partial(set_code, function)
                    found.append(Patch(function.__name__, put, code, code_of(function)))
        for items, original in self._lists:
            if len(items) != len(original) or not all(map(is_, items, original)):
                put = partial(items.__setitem__, slice(None))
                found.append(Patch("the rules", put, original, list(items)))
        return found


def _belongs_to(value: object, module: ModuleType) -> bool:
    is_a_plain_class = type(value) in (type, ABCMeta)
    is_its_class = is_a_plain_class and value.__module__ == module.__name__
    return is_its_class or type(value) in _PARTS_OF_AN_EXERCISE


class _Namespace:
    """The members of one module, class or object, as they are and as they were."""

    def __init__(self, owner: object, holds_data: bool) -> None:
        self._owner = owner
        self._holds_data = holds_data
        self.members = vars(owner)
        self.originals = dict(self.members)

    def is_as_it_was(self) -> bool:
        now, before = self.members.values(), self.originals.values()
        return len(now) == len(before) and all(map(is_, now, before))

    def patches(self) -> Iterator[Patch]:
        before, self.originals = self.originals, dict(self.members)
        for name in before.keys() | self.members.keys():
            original, now = before.get(name, _ABSENT), self.members.get(name, _ABSENT)
            if now is not original and self._counts(name, original, now):
                _put_into(self.originals, name, original)
                owners_name = getattr(self._owner, "__name__", "exercise")
                yield Patch(f"{owners_name}.{name}", partial(self._put, name), original, now)

    def _counts(self, name: str, original: object, now: object) -> bool:
        if original is _ABSENT:
            # A module gains names as it is used. One matters only if it hides a built-in.
            is_a_module = isinstance(self._owner, ModuleType)
            return name in _BUILT_INS and not name.startswith("_") if is_a_module else callable(now)
        if self._owner is builtins and name == "input":
            # The kernel sets this anew for each cell.
            return False
        is_code = callable(original) or callable(now) or isinstance(original, ModuleType | property)
        return is_code or (self._holds_data and not name.startswith("__"))

    def _put(self, name: str, value: object) -> None:
        if isinstance(self.members, dict):
            _put_into(self.members, name, value)
        elif value is _ABSENT:
            type.__delattr__(self._owner, name)
        else:
            type.__setattr__(self._owner, name, value)


def _put_into(members: dict[str, Any], name: str, value: object) -> None:
    if value is _ABSENT:
        members.pop(name, None)
    else:
        members[name] = value
