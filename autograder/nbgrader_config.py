"""nbgrader's settings for a Dispatch Lab course. Run nbgrader from the folder that holds this."""

import os
from pathlib import Path

c = get_config()  # noqa: F821
root = Path(__file__).resolve().parent

c.CourseDirectory.root = str(root)
c.CourseDirectory.course_id = "dispatchlab"

# Each check has its own, shorter deadline. This one is for a cell that hangs by itself.
c.Execute.timeout = 60

# Without this, nbgrader's own feedback would show students the hidden tests.
c.GenerateFeedback.preprocessors = [
    "nbgrader.preprocessors.GetGrades",
    "dispatchlab_grader.secrecy.HideHiddenTests",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]

# The hidden tests draw their inputs from this seed. Keep seed.txt from your students.
if (root / "seed.txt").exists():
    os.environ["DISPATCHLAB_SEED"] = (root / "seed.txt").read_text(encoding="utf-8-sig").strip()
