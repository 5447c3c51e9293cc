import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from support.commands import dispatchlab

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def blank_course(tmp_path_factory):
    """Made once for all workers. Copy it before use."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "blank-course"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            not_activated = {**os.environ, "PATH": os.defpath}
            dispatchlab("course", folder, "--seed", "private", env=not_activated)
    return folder


@pytest.fixture
def course(blank_course, tmp_path):
    return shutil.copytree(blank_course, tmp_path / "my course")
