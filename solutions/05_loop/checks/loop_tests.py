from dispatchlab import agent
from dispatchlab.checking import SuiteExercise

from ._versions import seeded, version

exercise = SuiteExercise(
    hints=[
        "The script gives the same answer whatever the loop sends, so the answer proves little. "
        "Most of these bugs show only in client.requests.",
        "Some bugs need room. Forgetting a turn takes two turns of calls and then an answer. "
        "Swapping results takes two calls whose results differ: compare (id, content) pairs.",
        'Reply(calls=[...], finish_reason="length") is a truncated reply. Give its call valid '
        "arguments, or the dispatcher refuses it and hides the bug. Then assert that the tool "
        "did not run, as well as that the loop raised.",
    ],
    why="Each script is the shortest on which a right and a wrong loop differ, and each assert "
    "is on something that the loop did: what it sent, ran or kept. No test compares a whole "
    "assistant message, since its other keys are not promised.",
    subject="run_loop",
    correct=[version(), agent.run_loop],
    bugs=[
        seeded(
            "tools_once",
            "Every request offers the tools",
            "It sends the tools with the first request only.",
        ),
        seeded(
            "forgets_turns",
            "Every request holds the whole history",
            "It sends the caller's messages and the latest turn, but not the turns between.",
        ),
        seeded(
            "answer_not_kept",
            "The answer is added to the caller's list",
            "It returns the answer without adding it to messages.",
        ),
        seeded(
            "first_call_only",
            "Every call gets a result",
            "It keeps the first call of a reply, and drops the others without a trace.",
        ),
        seeded(
            "swaps_results",
            "Each result goes with its own call",
            "With parallel calls, the ids are in order but the contents are reversed.",
        ),
        seeded(
            "failure_ends_run",
            "A failure goes back to the model",
            "When a call fails, it returns an apology and makes no further request.",
        ),
        seeded(
            "trusts_stop",
            "The calls decide, not the finish reason",
            "It throws a call away when the finish reason is 'stop'.",
        ),
        seeded(
            "runs_truncated",
            "A truncated call never runs",
            "It runs the calls of a truncated reply, and only then raises TruncatedReply.",
        ),
    ],
)
