import shutil

import nbformat
import pytest
from toy_course import LESSON, toy_master, toy_project

from tools.notebooks import build


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    project = toy_project(tmp_path_factory.mktemp("toy"))
    project.course.master(LESSON).parent.mkdir(parents=True)
    nbformat.write(toy_master(), project.course.master(LESSON))
    build(project, LESSON)
    return project


@pytest.fixture
def project(built_once, tmp_path):
    """A built toy checkout that the test may spoil."""
    return toy_project(shutil.copytree(built_once.root, tmp_path / "checkout"))
