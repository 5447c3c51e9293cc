"""A small course to play a term in. Its notebooks run in a moment, and score what they are told."""

import contextlib
import io

from nbgrader.api import Gradebook

from dispatchlab.lessons.cells import grade_id
from dispatchlab.running.launcher import launching
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.intake.sheets import read_sheet
from dispatchlab_grader.pipeline import Options, grade_class
from support.commands import dispatchlab
from support.downloads import download
from support.grades import nbgrader, read_csv
from support.notebooks import read, write
from support.plain_courses import function, graded, manual, save

LESSONS = ("ps1", "ps2")


def make_course(folder):
    """Each lesson has 4 automatic points, and ps2 has 2 more that are given by hand."""
    for name in LESSONS:
        cells = [function(name, "", "4"), graded(f"{name}-test", 4, f"{name}()")]
        cells += [manual("why", 2, "Because.")] if name == "ps2" else []
        save(folder / "source" / name / f"{name}.ipynb", cells)
    (folder / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'term'\n")
    for name in LESSONS:
        nbgrader(folder, "generate_assignment", name)


class Classroom:
    def __init__(self, folder):
        self.folder = folder
        self._downloads = 0

    def work(self, score, lesson="ps1", **answers):
        notebook = read(self.folder / "release" / lesson / f"{lesson}.ipynb")
        answers.setdefault(lesson, f"def {lesson}(): return {score}")
        for cell in notebook["cells"]:
            cell["source"] = answers.get(grade_id(cell), cell["source"])
        return notebook

    def grade(self, files=None, **sheets):
        """Grade a download of these files, or none, with each platform's sheet. Give what it said."""
        self._downloads += 1
        source = files and download(self.folder.with_name(f"download {self._downloads}"), files)
        given = [
            read_sheet(self.file(f"{system}.csv", text), system) for system, text in sheets.items()
        ]
        options = Options(lambda *_: contextlib.nullcontext(int), jobs=2, sheets=given)
        with contextlib.redirect_stdout(io.StringIO()) as said, launching() as launcher:
            grade_class(source, Course(self.folder), launcher, options)
        return said.getvalue()

    def command(self, *arguments, **options):
        return dispatchlab(*arguments, "--course", self.folder, **options)

    def file(self, name, text):
        return write(self.folder.with_name(name), text.encode())

    def policy(self, text):
        (self.folder / "course.toml").write_text(text)

    def row(self, student, lesson="ps1"):
        (row,) = (
            r
            for r in read_csv(self.folder / "grades.csv")
            if (r["student_id"], r["assignment"]) == (student, lesson)
        )
        return row

    def mark(self, student, lesson="ps1"):
        return tuple(self.row(student, lesson)[column] for column in ("score", "status"))

    def totals(self):
        return {row.pop("student_id"): row for row in read_csv(self.folder / "totals.csv")}

    @contextlib.contextmanager
    def gradebook(self):
        with Gradebook(f"sqlite:///{self.folder / 'gradebook.db'}", "term") as book:
            yield book
            book.db.commit()

    def mark_by_hand(self, student, score, comment=None):
        with self.gradebook() as book:
            book.find_grade("why", "ps2", "ps2", student).manual_score = score
            book.find_comment("why", "ps2", "ps2", student).manual_comment = comment
