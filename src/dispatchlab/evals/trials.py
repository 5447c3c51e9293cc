"""The record of a trial: one case, played to one bot in a fresh world."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from dispatchlab.evals import defaults
from dispatchlab.evals.calls import CallRecord
from dispatchlab.evals.cases import Case
from dispatchlab.evals.fitting import fitted
from dispatchlab.evals.worlds import World
from dispatchlab.transcript import JsonObject, Transcript

Bot = Callable[[list[JsonObject], dict[str, Callable[..., Any]]], Any]


class SeededBot(ABC):
    """A bot that acts by chance, and takes a seed for each trial so that a run can be repeated."""

    @abstractmethod
    def seeded(self, seed: str) -> Bot:
        """Return the same bot with another draw of its chances."""


@dataclass(frozen=True)
class TurnRecord:
    """One turn of a trial: what the user said, the calls that the bot made, and its reply."""

    user: str
    calls: list[CallRecord]
    reply: str


@dataclass(frozen=True)
class Judgement:
    """A judge's answer to the question about one turn."""

    is_yes: bool
    reason: str = ""


@dataclass
class Trial:
    """One play of one case by one bot.

    Attributes:
        shop: The shop as the bot left it, if the trial was in the shop.
        crash: The bot's own failure, which fails the trial. The last turn is then unfinished.
        error: The provider's failure. The last turn is then unfinished too.
        world: The world as the bot left it. The default is the shop.
        state: The world's state at the end, if the case asks about it and it could be read.
        judgements: The judge's answers, by the position of their turn.
        grading_error: The failure of the world or the judge, which says nothing about the bot.
    """

    case: Case
    turns: list[TurnRecord] = field(default_factory=list)
    shop: Any = None
    transcript: Transcript = field(default_factory=Transcript)
    crash: str | None = None
    error: str | None = None
    _: KW_ONLY
    world: World = field(default=None, compare=False, repr=False)  # type: ignore[assignment]
    state: Any = None
    judgements: dict[int, Judgement] = field(default_factory=dict)
    grading_error: str | None = None

    def __post_init__(self) -> None:
        if self.world is None:
            self.world = defaults.world(self.shop)
            self.case = fitted(self.case, self.world)
        self.shop = getattr(self.world, "shop", None)

    @property
    def whole_turns(self) -> int:
        """The number of turns in which the bot got as far as its reply."""
        is_cut_short = self.turns and (self.crash or self.error)
        return len(self.turns) - 1 if is_cut_short else len(self.turns)
