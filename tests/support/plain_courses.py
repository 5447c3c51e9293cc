"""nbgrader courses that have never heard of Dispatch Lab, and their students' notebooks."""

import shutil

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from dispatchlab.lessons.cells import grade_id
from support.commands import dispatchlab
from support.grades import marks, nbgrader, read_csv
from support.notebooks import read, write

PYTHON = {"name": "python3", "display_name": "Python 3", "language": "python"}


def _labelled(cell, name, points=None, **flags):
    unset = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    stated = {} if points is None else {"points": points}
    cell.metadata.nbgrader = {**unset, **flags, **stated, "grade_id": name, "schema_version": 3}
    return cell


def answer(name, source):
    return _labelled(new_code_cell(source), name, solution=True)


def graded(name, points, visible, hidden=""):
    hidden = hidden and f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return _labelled(new_code_cell(visible + hidden), name, points, grade=True, locked=True)


def locked(name, source):
    return _labelled(new_code_cell(source), name, locked=True)


def manual(name, points, source, kind=new_markdown_cell):
    return _labelled(kind(source), name, points, grade=True, solution=True)


def task(name, points, text):
    return _labelled(new_markdown_cell(text), name, points, task=True, locked=True)


def function(name, parameters, result):
    solution = f"    ### BEGIN SOLUTION\n    return {result}\n    ### END SOLUTION"
    return answer(name, f"def {name}({parameters}):\n{solution}")


def save(path, cells, kernel=PYTHON):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def hand_in(released, folder, files=(), **answers):
    """Copy a released assignment, with new text in the cells that are named, and other files."""
    shutil.copytree(released, folder)
    for path in folder.glob("*.ipynb"):
        notebook = read(path)
        for cell in notebook["cells"]:
            cell["source"] = answers.get(grade_id(cell), cell["source"])
        write(path, notebook)
    for name, text in dict(files).items():
        write(folder / name, text.encode())
    return folder


def graded_by_both(course, *assignments, **options):
    """Our marks and rows for the course's `submitted`, having seen that stock gives the same."""
    ours = shutil.copytree(course, course.with_name("ours [1]?"))
    dispatchlab("grade", "--course", ours, **options)
    for assignment in assignments:
        nbgrader(course, "autograde", assignment)
    assert marks(ours) == marks(course)
    rows = {(row["student_id"], row["assignment"]): row for row in read_csv(ours / "grades.csv")}
    return ours, rows
