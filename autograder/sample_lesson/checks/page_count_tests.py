import math

from dispatchlab.checking import Bug, SuiteExercise

exercise = SuiteExercise(
    hints=["Try a number of results that just fills a page, and then one more."],
    subject="page_count",
    correct=[
        lambda results, size: math.ceil(results / size),
        lambda results, size: len(range(0, results, size)),
    ],
    bugs=[
        Bug(
            "rounds_down",
            "A part of a page counts",
            "It leaves out the last page unless that is full.",
            lambda results, size: results // size,
        ),
        Bug(
            "one_too_many",
            "A full page adds no more",
            "It adds an empty page after a full one.",
            lambda results, size: results // size + 1,
        ),
    ],
)
