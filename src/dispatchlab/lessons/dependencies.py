"""Which cells of a notebook an exercise needs, and which could only get in its way."""

import builtins

from dispatchlab.lessons.assembly import Assembly, Piece
from dispatchlab.lessons.cells import is_untouched_course_cell
from dispatchlab.lessons.names import has_magics, names_in

_BUILTINS = frozenset(vars(builtins))


def skip_demonstrations(assembly: Assembly) -> None:
    """Leave unrun each demonstration that the learner's code does not draw on."""
    code = [piece for piece in assembly.pieces if piece.runs]
    skipped = [piece for piece in code if _is_a_demonstration(piece)]
    users = [
        piece for piece in code if piece not in skipped and piece.kind not in ("given", "test")
    ]
    while users:
        wanted = _wanted_by(users.pop())
        drawn_on = [piece for piece in skipped if names_in(piece.source).bound & wanted]
        skipped = [piece for piece in skipped if piece not in drawn_on]
        users += drawn_on
    for piece in skipped:
        piece.runs = False


def _is_a_demonstration(piece: Piece) -> bool:
    """A cell that an instructor added or changed may do anything, and so may a magic."""
    is_as_built = piece.kind == "other" and is_untouched_course_cell(piece.reference or {})
    return is_as_built and not has_magics(piece.source)


def move_helpers_up(assembly: Assembly) -> None:
    """Move a helper that the learner ran first, but left below the check, up to its answer."""
    pieces = assembly.pieces
    for answer in [piece for piece in pieces if piece.kind == "answer"]:
        for name in sorted(_wanted_by(answer) - _BUILTINS):
            below = pieces[pieces.index(answer) :]
            check = next((piece for piece in below if piece.checks), pieces[-1])
            binders = [p for p in pieces if p.runs and name in names_in(p.source).bound]
            helpers = [piece for piece in binders if piece.kind == "own"]
            if helpers and pieces.index(binders[0]) > pieces.index(check):
                pieces.remove(helpers[0])
                pieces.insert(pieces.index(answer), helpers[0])
                assembly.repairs.append(f"The cell that defines {name} was moved up to its use.")


def _wanted_by(piece: Piece) -> frozenset[str]:
    names = names_in(piece.source)
    return names.needed - names.bound


class Dependencies:
    """The cells that run in one notebook, seen from each of its exercises."""

    def __init__(self, assembly: Assembly) -> None:
        self._running = [piece for piece in assembly.pieces if piece.runs]
        given = (names_in(piece.source).bound for piece in self._running if piece.kind == "given")
        self._reserved = _BUILTINS.union(*given)

    def checks_of(self, exercise: str) -> list[Piece]:
        return [p for p in self._running if any(call.exercise == exercise for call in p.checks)]

    def needed_by(self, exercise: str) -> list[Piece]:
        """Give the given cells, the answer, its checks, and what defines a name that they use."""
        earlier = self._up_to_last_check(exercise)
        needed = [p for p in earlier if p.kind == "given" or p.grade_id == exercise or _writes(p)]
        needed += self.checks_of(exercise)
        # The list grows as it is read, so what a needed cell needs is followed too.
        for user in needed:
            wanted = _wanted_by(user) - self._reserved
            needed += [p for p in earlier if p not in needed and names_in(p.source).bound & wanted]
        return [piece for piece in earlier if piece in needed]

    def could_disturb(self, exercise: str) -> bool:
        """Say whether a cell that it does not need does more than define names of its own."""
        others = set(self._up_to_last_check(exercise)) - set(self.needed_by(exercise))
        found = (names_in(piece.source) for piece in others if not piece.checks)
        return any(names.has_effects or names.bound & self._reserved for names in found)

    def _up_to_last_check(self, exercise: str) -> list[Piece]:
        positions = map(self._running.index, self.checks_of(exercise))
        return self._running[: max(positions, default=-1) + 1]


def _writes(piece: Piece) -> bool:
    """Say whether a cell makes a file, which an answer may import or read."""
    return piece.source.lstrip().startswith(("%%writefile", "%%file"))
