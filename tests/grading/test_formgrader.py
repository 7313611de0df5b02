"""The guide's trial run, to its end: a made-up class, a mark saved in Chromium, the export."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest
from classroom import LESSON, WRITTEN, Work, feedback, grade, hand_in, rows
from nbgrader.api import Gradebook
from playwright.sync_api import sync_playwright

from fairlib.cli import main
from fairlib.grading.records import GradingFolder

CHROMIUM = shutil.which("chromium")
PATIENCE = 300  # seconds; a limit for a hang, not a test of speed
STUDENT = "student01_1001"
MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture
def out(tmp_path):
    assert main(["made-up-class", str(tmp_path), "--students", "4"]) == 0
    shutil.unpack_archive(tmp_path / "submissions.zip", tmp_path / "in")
    work = Work().set(WRITTEN, f"My proof {MARKUP}").add(WRITTEN, f"print({MARKUP!r})")
    hand_in(tmp_path, "in", work, f"{STUDENT}_5001_{LESSON}.ipynb")
    grade(tmp_path / "in", tmp_path / "out")
    return tmp_path / "out"


def save_a_mark(server, submission):
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[only_loopback])
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"http://127.0.0.1:{server['port']}/?token={server['token']}")
        page.get_by_role("link", name=LESSON).click()
        page.wait_for_url(f"**/gradebook/{LESSON}*")
        page.get_by_role("link", name=LESSON).click()
        page.locator(f"a[href$='{submission}']:visible").click()
        page.wait_for_function("window.formgrader?.grades.loaded && formgrader.comments.loaded")
        assert "My proof <script>" in page.inner_text("body")
        assert page.evaluate("window.ran") is None
        for field, text in ((f"#{WRITTEN.id}", "2"), (f"#{WRITTEN.id}-comment", "Nearly.")):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.fill(field, text)
                page.locator(field).blur()
        browser.close()


def test_a_mark_saved_in_formgrader_reaches_the_export(out, tmp_path, capsys):
    automatic = rows(out)[STUDENT]
    assert automatic["status"] == "awaiting_marks"
    with Gradebook(GradingFolder(out).db_url) as book:
        submission = book.find_submission_notebook(LESSON, LESSON, STUDENT).id
    runtime = tmp_path / "runtime"
    settings = {"HOME": str(tmp_path), "JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_PORT": "0"}
    command = [Path(sys.executable).with_name("fairlib"), "mark", out, "--no-browser"]
    with subprocess.Popen(command, env=settings | {"PATH": "/usr/bin:/bin"}) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while not list(runtime.glob("jpserver-*-open.html")):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            server = json.loads(next(runtime.glob("jpserver-*.json")).read_text())
            stranger = HTTPConnection("127.0.0.1", server["port"])
            stranger.request("GET", "/formgrader/api/students")
            assert stranger.getresponse().status in (302, 403)
            stranger.close()
            save_a_mark(server, submission)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert "Nearly." in feedback(out, STUDENT)

    assert main(["export", str(out), str(tmp_path / "canvas.csv"), "--column", "Homework"]) == 0
    with (tmp_path / "canvas-filled.csv").open(encoding="utf-8") as file:
        marks = {row[1]: row[-1] for row in csv.reader(file)}
    share = (float(automatic["score"]) + 2) / float(automatic["max_score"])
    assert float(marks["1001"]) == round(10 * share, 2)
    assert marks["1003"] == marks["1004"] == ""
    assert "Did not submit:\n  Student 04" in capsys.readouterr().out
