"""Tells the cells that an exercise needs from those that could only get in its way."""

import builtins

from dispatchlab.lessons.assembly import Assembly, Piece
from dispatchlab.lessons.cells import checked_by
from dispatchlab.lessons.names import names_in


class Bystanders:
    def __init__(self, assembly: Assembly) -> None:
        self._running = [piece for piece in assembly.pieces if piece.runs]
        given = (names_in(piece.source).bound for piece in self._running if piece.kind == "given")
        self._reserved = set(vars(builtins)).union(*given)

    def checks_of(self, exercise: str) -> list[Piece]:
        checks = (piece for piece in self._running if piece.kind == "check")
        return [p for p in checks if (checked_by({"source": p.source}) or "?")[0] == exercise]

    def needed_by(self, exercise: str) -> list[Piece]:
        """The given cells, the answer, its checks, and whatever defines a name that they use."""
        earlier = self._up_to_last_check(exercise)
        needed = [p for p in earlier if p.kind == "given" or p.grade_id == exercise]
        needed += self.checks_of(exercise)
        for user in needed:
            names = names_in(user.source)
            wanted = names.needed - names.bound - self._reserved
            needed += [p for p in earlier if p not in needed and names_in(p.source).bound & wanted]
        return [piece for piece in earlier if piece in needed]

    def could_disturb(self, exercise: str) -> bool:
        """Whether a cell that it does not need does more than define names of its own."""
        others = set(self._up_to_last_check(exercise)) - set(self.needed_by(exercise))
        found = (names_in(piece.source) for piece in others if piece.kind != "check")
        return any(names.has_effects or names.bound & self._reserved for names in found)

    def _up_to_last_check(self, exercise: str) -> list[Piece]:
        positions = map(self._running.index, self.checks_of(exercise))
        return self._running[: max(positions, default=-1) + 1]
