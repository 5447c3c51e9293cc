from pathlib import Path

import pytest

from dispatchlab.authoring.signatures import with_signatures
from dispatchlab.errors import LessonError


def test_a_signature_comes_from_the_code():
    prose = "Use {signature}`dispatchlab.evals.release_blockers` or {signature}`dispatchlab.agent.restrict as agent.restrict`."
    assert with_signatures(prose, Path("a.md"), 1) == (
        "Use `release_blockers(run, baseline=None, min_pass_rate=0.9)` or `agent.restrict(registry, allowed)`."
    )


def test_a_name_that_does_not_exist_is_reported_with_its_line():
    with pytest.raises(LessonError, match=r"a\.md:8: json\.parse has no signature"):
        with_signatures("First.\n{signature}`json.parse`", Path("a.md"), 7)
