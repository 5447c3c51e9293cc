import csv
import sqlite3
import subprocess
import sys
from contextlib import closing

from support.commands import dispatchlab


def grade(submissions, course, *options, **more):
    """The rows of grades.csv, by student."""
    dispatchlab("grade", submissions, "--course", course, *options, **more)
    return {row["student_id"]: row for row in read_csv(course / "grades.csv")}


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def marks(course):
    """Each automatic mark in nbgrader's gradebook, by student, lesson and cell."""
    query = """
        select sa.student_id, a.name, c.name, g.auto_score from grade g
        join base_cell c on c.id = g.cell_id
        join submitted_notebook n on n.id = g.notebook_id
        join submitted_assignment sa on sa.id = n.assignment_id
        join assignment a on a.id = sa.assignment_id"""
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        return {row[:3]: row[3] for row in database.execute(query)}


def nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *map(str, arguments)]
    run = subprocess.run(command, cwd=course, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
