"""Run at a kernel's start, through PYTHONSTARTUP: a `NameError` then says which cell to run."""


def _say_what_to_run_first(result: object) -> None:
    import os
    from pathlib import Path

    from dispatchlab.lessons.cells import source_of
    from dispatchlab.lessons.material import learner_copy, lesson_names
    from dispatchlab.lessons.names import names_in

    error = getattr(result, "error_in_exec", None)
    lesson = Path(os.environ.get("JPY_SESSION_NAME", "")).parent.name or Path.cwd().name
    if not isinstance(error, NameError) or lesson not in lesson_names():
        return
    for cell in learner_copy(lesson)["cells"]:
        if cell["cell_type"] == "code" and error.name in names_in(source_of(cell)).bound:
            opening = source_of(cell).splitlines()[0]
            print(
                f"{error.name} comes from the cell that starts `{opening}`.\n"
                "Run that cell first. After a restart, run the code cells from the top of the page."
            )
            return


if "get_ipython" in globals():
    globals()["get_ipython"]().events.register("post_run_cell", _say_what_to_run_first)
