"""pytest as `make test` runs it fails on a moved number, and in CI on a skipped test."""

import os
import subprocess
import sys

from toy_course import LESSON, RESULT, edited

from tools.printed import moved_numbers
from tools.project import Project


def run_pytest(*arguments, ci=""):
    settings = Project.here().root / "pyproject.toml"
    command = [sys.executable, "-m", "pytest", "-c", settings, "-p", "no:cacheprovider", *arguments]
    return subprocess.run(
        command, env={**os.environ, "CI": ci, "PYTEST_ADDOPTS": ""}, capture_output=True, text=True
    )


def test_a_moved_number_is_reported_with_lesson_cell_and_both_values(project):
    with edited(project.course.master(LESSON)) as cells:
        cells[RESULT].source = cells[RESULT].source.replace("13 /", "14 /")
    run = run_pytest("--nbval", "--nbval-current-env", project.course.root, project.copies)
    assert run.returncode == 1
    report = f"""{LESSON}: cell 3 ("print('gap', 14 / 1000, flush=True)"): was 0.013, now 0.014"""
    assert report in run.stdout
    assert "1 failed, 25 passed" in run.stdout


def test_numbers_that_come_or_go_are_reported_too():
    assert moved_numbers("1 of 25", "1 of 25, p 0.03") == ["was absent, now 0.03"]


def test_a_skipped_test_is_listed_and_fails_only_in_ci(tmp_path):
    (tmp_path / "test_skip.py").write_text("import pytest\ndef test(): pytest.skip('no sandbox')")
    at_home = run_pytest(tmp_path)
    assert at_home.returncode == 0 and "no sandbox" in at_home.stdout
    assert run_pytest("-n", "1", tmp_path, ci="true").returncode == 1
