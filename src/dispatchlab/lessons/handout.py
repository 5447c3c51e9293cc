"""A notebook as it was handed out, with all that follows from its cells."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from dispatchlab.lessons.cells import grade_id, is_code, role_of, source_of
from dispatchlab.lessons.check_calls import CheckCall, check_calls, imports_check
from dispatchlab.lessons.names import defined_in, names_in, parse_cell
from dispatchlab.transcript import JsonObject


class Handout:
    """The notebook that students were given, against which their copies are read.

    Attributes:
        full_sources: By id, the locked cells as they are graded, with their hidden tests.
        checks: The calls of `check` in each test cell that has any, by the cell's id.
    """

    def __init__(self, notebook: JsonObject, full_sources: Mapping[str, str] | None = None) -> None:
        self.notebook = notebook
        self.cells: list[JsonObject] = notebook["cells"]
        self.full_sources = full_sources or {}
        self.checks: dict[str, list[CheckCall]] = {}
        # A course may have a `check` of its own, so the name must come from Dispatch Lab.
        if any(imports_check(self.graded_source(cell)) for cell in self.cells if is_code(cell)):
            for cell in self.cells:
                if role_of(cell) == "test" and (calls := check_calls(self.graded_source(cell))):
                    self.checks[grade_id(cell)] = calls

    def graded_source(self, cell: JsonObject) -> str:
        return self.full_sources.get(grade_id(cell), source_of(cell))

    @cached_property
    def exercise_ids(self) -> list[str]:
        """The exercises that its cells check, in order."""
        calls = (call for calls in self.checks.values() for call in calls)
        return list(dict.fromkeys(call.exercise for call in calls))

    @cached_property
    def is_plain(self) -> bool:
        """Whether any of its marks comes from plain nbgrader code, and not from a `check`.

        A check needs only its answer and the given cells. Plain code may depend on any cell that
        ran before it, so such a notebook is run whole and in the student's order.
        """
        graded = (cell for cell in self.cells if role_of(cell) in ("test", "written", "task"))
        return not self.checks or not all(map(self._holds_only_checks, filter(is_code, graded)))

    def _holds_only_checks(self, cell: JsonObject) -> bool:
        tree, calls = parse_cell(self.graded_source(cell)), self.checks.get(grade_id(cell))
        return tree is not None and calls is not None and len(calls) == len(tree.body)

    @cached_property
    def answer_names(self) -> dict[str, str]:
        """The name that each answer cell must define, by its id, where that can be told."""
        code = [cell for cell in self.cells if is_code(cell)]
        times_bound = Counter(name for cell in code for name in names_in(source_of(cell)).bound)
        names = {}
        for cell in code:
            defined = list(defined_in(source_of(cell)))
            if role_of(cell) == "answer" and len(defined) == 1 and times_bound[defined[0]] == 1:
                names[grade_id(cell)] = defined[0]
        calls = (call for calls in self.checks.values() for call in calls)
        return names | {call.exercise: call.answer for call in calls if call.answer.isidentifier()}
