"""Runs inside a kernel, and tells the build what became of one answer or mutant."""

import linecache

from dispatchlab.checking.capture import captured, ipython
from dispatchlab.checking.deadline import run_with_deadline
from dispatchlab.checking.report import VISIBLE_SEED, hidden_seed
from dispatchlab.lessons.catalogue import find_exercise
from dispatchlab.mutation import mistakes, tracing
from dispatchlab.mutation.tree import MISTAKES

VERDICT_TYPE = "application/vnd.dispatchlab.mutant+json"


def judge(exercise_id: str, answer: str, source: str, *, trace: bool = False) -> None:
    """Run `source` as the answer's cell, and publish whether the check accepts `answer`.

    With `trace`, the kinds of value that flowed through it are published too.
    """
    shell, exercise = ipython(), find_exercise(exercise_id)
    # Each mutant gets the notebook as it was, with nothing of the one before.
    before = dict(shell.user_ns)
    shell.user_ns.update({MISTAKES: mistakes, f"{MISTAKES}_note": tracing.note})
    mistakes.forget()
    code = tracing.traced(source) if trace else source

    def define() -> object:
        linecache.cache["<answer>"] = (len(code), None, code.splitlines(True), "<answer>")
        exec(compile(code, "<answer>", "exec"), shell.user_ns)
        return eval(answer, shell.user_ns)

    with captured():
        defined = run_with_deadline(define)
        is_accepted = defined.error is None and defined.stuck_at is None
        for seed in (VISIBLE_SEED, hidden_seed()):
            is_accepted = is_accepted and exercise.accepts(defined.value, seed)
    for name in shell.user_ns.keys() - before.keys():
        del shell.user_ns[name]
    shell.user_ns.update(before)
    kinds = tracing.take_kinds(source) if trace else {}
    verdict = {"is_accepted": is_accepted, "kinds": list(kinds.items())}
    shell.display_pub.publish({VERDICT_TYPE: verdict})
