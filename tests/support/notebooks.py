"""Notebooks as learners leave them."""

import json

from dispatchlab.lessons.cells import grade_id, role_of, source_of, without_markers
from dispatchlab.lessons.material import learner_copy, solved_copy


def answered(lesson="02_dispatch", only=None):
    notebook = learner_copy(lesson)
    solutions = {grade_id(c): without_markers(source_of(c)) for c in solved_copy(lesson)["cells"]}
    for item in notebook["cells"]:
        if role_of(item) in ("answer", "written") and (only is None or grade_id(item) in only):
            item["source"] = solutions[grade_id(item)]
    return notebook


def cell(notebook, name):
    return next(item for item in notebook["cells"] if grade_id(item) == name)


def code(source, **more):
    blank = {"metadata": {}, "outputs": [], "execution_count": None}
    return {"cell_type": "code", "source": source, **blank, **more}


def insert(notebook, before, new):
    notebook["cells"].insert(notebook["cells"].index(cell(notebook, before)), new)
    return notebook


def write(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode())
    return path


def read(path):
    return json.loads(path.read_bytes())


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
