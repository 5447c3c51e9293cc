"""What an instructor uses: an nbgrader course, and a fast, isolated grader for a whole class.

A submission passes once through each stage, and `pipeline` leads it:

    intake -> repair -> run -> mark -> gradebook -> outputs
"""

# Imported first for its effect: it spares nbgrader's import a slow, optional package.
import dispatchlab.running  # noqa: F401
