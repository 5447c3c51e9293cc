import shutil

import pytest

from support.classroom import Classroom, make_course


@pytest.fixture(scope="session")
def small_course(tmp_path_factory):
    make_course(folder := tmp_path_factory.mktemp("small") / "course")
    return folder


@pytest.fixture
def room(small_course, tmp_path):
    return Classroom(shutil.copytree(small_course, tmp_path / "course"))
