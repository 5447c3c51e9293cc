from dispatchlab import agent
from dispatchlab.lessons.catalogue import find_exercise


def test_the_finished_functions_pass_their_own_exercises(monkeypatch):
    for name in ("dispatch", "run_call", "run_loop", "trim_history"):
        exercise = find_exercise(name)
        monkeypatch.setattr(exercise, "finished", ())
        report = exercise.grade(getattr(agent, name), "any")
        assert report.status == "right", report.text()
