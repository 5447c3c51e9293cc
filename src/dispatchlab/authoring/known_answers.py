"""Reads `answers/ID.md`, an exercise's known answers and the mutants that may survive."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from dispatchlab.authoring.text import read_authors_file
from dispatchlab.errors import LessonError

_SURVIVORS = re.compile(r"survives? *: *.+", re.IGNORECASE)
_ANSWER = re.compile(r"(?:right|wrong +(?P<rule>[\w-]+)) *: *(?P<label>.+)", re.IGNORECASE)
_REPLACEMENT = re.compile(r"((?:^-.*\n)+)((?:^\+.*\n)*)", re.MULTILINE)
_FORM = (
    "`## right: LABEL` or `## wrong RULE: LABEL`, and then one block of code. Mutants are listed "
    "likewise, below `## survives: REASON`"
)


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


@dataclass(frozen=True)
class _Section:
    """A heading of the file, and the block of code below it."""

    line: int
    heading: str
    code: Token


def read_known_answers(path: Path) -> list[KnownAnswer]:
    """Read a file of known answers. An exercise with no such file has none."""
    answers: list[KnownAnswer] = []
    for section in _sections(path):
        if stated := _ANSWER.fullmatch(section.heading):
            source = section.code.content
            if section.code.info.strip() == "diff":
                source = _patched(answers, source, path, section.line)
            answers.append(KnownAnswer(path, section.line, stated["label"], stated["rule"], source))
    return answers


def read_allowed_survivors(path: Path) -> dict[str, int]:
    """Give the name of each mutant that the file lets survive, and the line that it is on."""
    allowed = {}
    for section in _sections(path):
        if _SURVIVORS.fullmatch(section.heading):
            first_line = _line_of(section.code) + 1
            for line, name in enumerate(section.code.content.splitlines(), start=first_line):
                if name.strip():
                    allowed[name.strip()] = line
    return allowed


def _sections(path: Path) -> Iterator[_Section]:
    if not path.is_file():
        return
    # Space at the end of a line cannot be seen, and would keep a diff from matching.
    tokens = MarkdownIt().parse(re.sub(r"[ \t]+$", "", read_authors_file(path), flags=re.MULTILINE))
    blocks = [
        (token, tokens[index + 1].content if token.type == "heading_open" else "")
        for index, token in enumerate(tokens)
        if token.type == "fence" or (token.type == "heading_open" and token.tag == "h2")
    ]
    while blocks:
        opening, heading = blocks.pop(0)
        is_known = _ANSWER.fullmatch(heading) or _SURVIVORS.fullmatch(heading)
        if not is_known or not blocks or blocks[0][0].type != "fence":
            raise LessonError(path, _line_of(opening), f"A known answer is {_FORM}.")
        yield _Section(_line_of(opening), heading, blocks.pop(0)[0])


def _line_of(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1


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
