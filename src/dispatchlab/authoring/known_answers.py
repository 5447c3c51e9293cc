"""Reads `answers/ID.md`, an exercise's known right and wrong answers."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from dispatchlab.authoring.text import read_authors_file
from dispatchlab.errors import LessonError

_HEADING = re.compile(r"(?:right|wrong +(?P<rule>[\w-]+)) *: *(?P<label>.+)", re.IGNORECASE)
_REPLACEMENT = re.compile(r"((?:^-.*\n)+)((?:^\+.*\n)*)", re.MULTILINE)
_FORM = "`## right: LABEL` or `## wrong RULE: LABEL`, and then one block of code"


@dataclass(frozen=True)
class KnownAnswer:
    """An answer whose verdict the author states.

    Attributes:
        breaks: The name of a rule that it must break, or None if it must pass.
        line: The line of `path` on which its heading stands.
    """

    path: Path
    line: int
    label: str
    breaks: str | None
    source: str

    def mistake(self, problem: str) -> LessonError:
        return LessonError(self.path, self.line, problem)


def read_known_answers(path: Path) -> list[KnownAnswer]:
    """Read a file of known answers. An exercise with no such file has none."""
    if not path.is_file():
        return []
    # Space at the end of a line cannot be seen, and would keep a diff from matching.
    tokens = MarkdownIt().parse(re.sub(r"[ \t]+$", "", read_authors_file(path), flags=re.MULTILINE))
    blocks = [
        (token, tokens[index + 1].content if token.type == "heading_open" else None)
        for index, token in enumerate(tokens)
        if token.type == "fence" or (token.type == "heading_open" and token.tag == "h2")
    ]
    answers: list[KnownAnswer] = []
    while blocks:
        opening, heading = blocks.pop(0)
        line = opening.map[0] + 1 if opening.map else 1
        stated = _HEADING.fullmatch(heading or "")
        if not stated or not blocks or blocks[0][0].type != "fence":
            raise LessonError(path, line, f"A known answer is {_FORM}.")
        code, _ = blocks.pop(0)
        source = code.content
        if code.info.strip() == "diff":
            source = _patched(answers, source, path, line)
        answers.append(KnownAnswer(path, line, stated["label"], stated["rule"], source))
    return answers


def _patched(earlier: list[KnownAnswer], diff: str, path: Path, line: int) -> str:
    """Apply a diff to the first right answer: the `-` text is replaced by the `+` text."""
    source = next((answer.source for answer in earlier if answer.breaks is None), None)
    replacements = _REPLACEMENT.findall(diff)
    if source is None or not replacements:
        raise LessonError(path, line, "A diff needs a right answer above it, and a `-` line.")
    for sides in replacements:
        old, new = ("\n".join(text[1:] for text in side.splitlines()) for side in sides)
        if old not in source:
            raise LessonError(path, line, f"The first right answer does not hold {old!r}.")
        source = source.replace(old, new)
    return source
