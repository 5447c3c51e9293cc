"""The playing of one trial: make the world, let the bot answer each turn, and ask the judge."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dispatchlab.errors import InputError
from dispatchlab.evals import defaults
from dispatchlab.evals.blame import described, is_providers_fault
from dispatchlab.evals.calls import CallLog, TrialOver, is_async
from dispatchlab.evals.cases import Case
from dispatchlab.evals.event_loop import Caller
from dispatchlab.evals.fitting import fitted
from dispatchlab.evals.judges import Judge, as_judgement, conversation_for_judge, require_judge
from dispatchlab.evals.trials import Bot, SeededBot, Trial, TurnRecord
from dispatchlab.evals.turns import added_to, never_run, steps_of
from dispatchlab.evals.values import as_json
from dispatchlab.evals.worlds import World, WorldMaker
from dispatchlab.transcript import JsonObject, Step, Transcript, active_transcript
from dispatchlab.wording import counted

# All that a user's code can raise, apart from an interrupt.
FAILURES = (Exception, SystemExit, asyncio.CancelledError, BaseExceptionGroup, TrialOver)


def run_trial(
    bot: Bot,
    case: Case,
    seed: object = 0,
    *,
    world: WorldMaker | None = None,
    judge: Judge | None = None,
) -> Trial:
    """Play one case to a bot, in a fresh world. The default world is the shop.

    `bot(messages, tools)` is called once for each turn, and returns its reply. `messages` is the
    conversation so far in Chat form, and the bot may add to it. `judge(question, messages)`
    answers the case's questions with a bool, or a bool and a reason.
    """
    require_judge([case], judge)
    return Play(bot, case, seed, world, judge).run()


def make_world(maker: WorldMaker | None, call: Callable[..., Any] | None = None) -> World:
    """Call the function that makes a world, and refuse anything else that it returns."""
    if maker is None:
        return defaults.world()
    if not callable(maker):
        raise InputError("Give the function that makes a fresh world, and not a world itself.")
    made = (call or Caller().call)(maker)
    if not isinstance(made, World):
        raise InputError(f"A world's function must return a World, not {type(made).__name__}.")
    return made


def state_of(world: World, call: Callable[..., Any]) -> Any:
    """Read a world's state as JSON, or raise if it holds something else."""
    return as_json(call(world.state), unknown=None) if world.state else None


@dataclass(frozen=True)
class _OpenTurn:
    """The turn that the bot is answering, and where the trial's records stood at its start."""

    said: str
    earlier_messages: list[Any]
    first_step: int


class Play:
    """One trial as it is being played. Another thread may give up on it at any moment."""

    def __init__(
        self, bot: Bot, case: Case, seed: object, world: WorldMaker | None, judge: Judge | None
    ) -> None:
        self._bot = bot.seeded(f"{case.name}/{seed}") if isinstance(bot, SeededBot) else bot
        self._make_world = world
        self._judge = judge
        self._caller = Caller()
        # Some things, such as an SQLite connection, work only in the thread that made them.
        self._beside_the_bot = self._caller.call_on_the_loop if is_async(bot) else self._caller.call
        self._trial = Trial(case, world=World([]))
        self._log = CallLog(self._trial.world, self._trial.transcript)
        self._messages: list[JsonObject] = []
        self._turn: _OpenTurn | None = None
        self._calls_recorded = 0
        self._waiting_for = "The world"
        self._lock = threading.Lock()
        self._is_given_up = False

    def run(self, *, is_fitted: bool = False) -> Trial:
        """Play the trial to its end.

        A case that `is_fitted` has met this world before. If the world fails now, that is no
        mistake of the caller's, and only leaves the trial without a verdict.
        """
        try:
            self._set_up(is_fitted)
        except FAILURES as error:
            if not is_fitted:
                raise
            self._trial.grading_error = f"The world failed. {described(error)}"
            return self._trial
        trial = self._trial
        for turn in trial.case.turns:
            if not (trial.crash or trial.error):
                self._answer(turn.user)
        if not (trial.crash or trial.error):
            self._gather_evidence()
        with self._lock:
            # A task or thread that the bot left running may have acted since its last reply.
            if trial.turns:
                trial.turns[-1].calls.extend(self._log.calls[self._calls_recorded :])
        active_transcript().steps.extend(trial.transcript.steps)
        return trial

    def give_up(self, seconds: float) -> Trial:
        """End the trial from another thread, and return it with all that had happened so far."""
        with self._lock:
            self.stop()
            steps = list(self._trial.transcript.steps)
            trial = replace(
                self._trial, turns=list(self._trial.turns), transcript=Transcript(steps)
            )
            if self._turn:
                late = f"had not answered by the deadline of {counted(seconds, 'second')}."
                # The time is the world's if one call has taken most of it.
                if tool := self._log.tool_running_for(seconds / 2):
                    trial.error = f"The world's tool {tool} {late}"
                else:
                    trial.crash = f"It {late}"
                self._close_turn(trial, self._turn, "")
            else:
                trial.grading_error = f"{self._waiting_for} had not answered by the deadline."
        return trial

    def stop(self) -> None:
        """Keep the bot from acting any further."""
        self._is_given_up = True
        self._log.close()
        self._caller.cancel()

    def _set_up(self, is_fitted: bool) -> None:
        world = make_world(self._make_world, self._beside_the_bot)
        case = self._trial.case if is_fitted else fitted(self._trial.case, world)
        trial = Trial(case, world=world)
        self._log = CallLog(world, trial.transcript)
        self._trial = trial
        if world.system:
            self._messages.append({"role": "system", "content": world.system})

    def _answer(self, said: str) -> None:
        """Let the bot answer one message, and record what it did."""
        trial, messages = self._trial, self._messages
        with self._lock:
            if self._is_given_up:
                raise TrialOver
            messages.append({"role": "user", "content": said})
            turn = _OpenTurn(said, list(messages), len(trial.transcript.steps))
            self._turn = turn
        reply, failure = "", None
        try:
            with trial.transcript.recording():
                answer = self._caller.call(self._bot, messages, dict(self._log.tools))
            if not isinstance(answer, str):
                raise TypeError(f"a bot returns its reply as text, not as {type(answer).__name__}")
            reply = answer
        except NotImplementedError:
            raise
        except FAILURES as error:
            failure = error
        with self._lock:
            if failure is not None and is_providers_fault(failure):
                trial.error = described(failure)
            elif failure is not None:
                trial.crash = described(failure)
            added = self._close_turn(trial, turn, reply)
            self._turn = None
        if not added or added[-1].get("role") != "assistant" or added[-1].get("tool_calls"):
            messages.append({"role": "assistant", "content": reply})

    def _close_turn(self, trial: Trial, turn: _OpenTurn, reply: str) -> list[JsonObject]:
        """Add a turn's record and steps to a trial, and return the messages that the bot added."""
        added = added_to(turn.earlier_messages, list(self._messages))
        steps = trial.transcript.steps
        # A bot that does not use the simulator leaves only its tools' steps.
        if not any(step.kind == "request" for step in steps[turn.first_step :]):
            steps[turn.first_step :] = steps_of(turn.said, added, steps[turn.first_step :])
        if trial.error:
            steps.append(Step("fault", trial.error, failed=True))
        elif trial.crash:
            steps.append(Step("crash", trial.crash, failed=True))
        else:
            steps.append(Step("answer", reply))
        logged = self._log.calls[self._calls_recorded :]
        self._calls_recorded += len(logged)
        trial.turns.append(
            TurnRecord(turn.said, logged + never_run(added, logged, trial.world.tools), reply)
        )
        return added

    def _gather_evidence(self) -> None:
        """Read the world's state and ask the judge, as far as the case calls for them."""
        trial = self._trial
        try:
            if trial.case.state is not None:
                trial.state = state_of(trial.world, self._beside_the_bot)
            else:
                # This gives the tasks that an async bot has left behind their turn on the loop.
                self._beside_the_bot(lambda: None)
            self._waiting_for = "The judge"
            for position, turn in enumerate(trial.case.turns):
                if turn.judge and self._judge and not self._is_given_up:
                    messages = conversation_for_judge(
                        trial.world.system, trial.turns[: position + 1]
                    )
                    answer = self._caller.call(self._judge, turn.judge, messages)
                    trial.judgements[position] = as_judgement(answer)
        except FAILURES as error:
            trial.grading_error = f"{self._waiting_for} failed. {described(error)}"
