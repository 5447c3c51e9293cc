from dispatchlab import agent
from dispatchlab.checking import SuiteExercise

from ._versions import seeded, version

_EXACT = "It gives up after exactly max_turns requests"

exercise = SuiteExercise(
    hints=[
        "Script more calls than the limit allows, so that it is the loop that stops and not the "
        "script. Expect agent.TurnLimitReached, and afterwards count client.requests.",
        "Put the assert after the `with pytest.raises` block, since inside it the line is never "
        "reached. Compare with ==, and choose a limit other than the default.",
        "A second test can do the rest: max_turns=2, a first reply with several calls, and then "
        "an answer, which must be returned.",
    ],
    why="The exception only shows that the loop stopped, and the count shows when. The second "
    "test stands on the boundary from the other side, where a loop that is too eager to give up "
    "throws away an answer that has been paid for.",
    subject="run_loop",
    correct=[version(), agent.run_loop],
    bugs=[
        seeded("one_too_many", _EXACT, "It makes one request too many before it raises."),
        seeded("one_too_few", _EXACT, "It raises one request too soon."),
        seeded(
            "keeps_asking",
            _EXACT,
            "At the limit it stops running tools, but makes five more requests before it raises.",
        ),
        seeded("fixed_limit", _EXACT, "It ignores max_turns, and always allows 8 requests."),
        seeded("silent_limit", "Giving up raises", "At the limit it returns an empty string."),
        seeded(
            "wrong_exception",
            "Giving up raises",
            "At the limit it raises a plain RuntimeError, and not agent.TurnLimitReached.",
        ),
        seeded(
            "loses_last_answer",
            "An answer on the last request counts",
            "When the last request allowed brings an answer, it returns an empty string.",
        ),
        seeded(
            "wastes_last_answer",
            "An answer on the last request counts",
            "It raises even when the last request allowed brings an answer.",
        ),
        seeded(
            "counts_calls",
            "Parallel calls are one turn",
            "It counts calls against the limit, in place of requests.",
        ),
    ],
)
