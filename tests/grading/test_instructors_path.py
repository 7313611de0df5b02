"""An instructor's whole path in Chromium: grade, mark, overrule, regrade, export, and compare."""

import csv
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import pytest
from classroom import ASSIGNMENT, FULL, FUNCTION, LESSON, WRITTEN, Work, grade, hand_in, rows
from playwright.sync_api import sync_playwright

from fairlib.cli import main

CHROMIUM = shutil.which("chromium")
PATIENCE = 300  # seconds; a limit for a hang, not a test of speed
ADA, BO = "student01_1001", "student02_1002"
MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
PROOF = rf"My proof {MARKUP} is $\frac{{1}}{{J}} \text{{{MARKUP}}}$: $${' + '.join('x' * 60)}$$"
WRONG = f"def {FUNCTION.exercise.name}(*_): return 0.123"
TOTAL = sum(slot.points for slot in ASSIGNMENT.slots)

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[only_loopback])
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        yield page
        browser.close()


def listening(runtime):
    """Jupyter writes its address to a file a moment before it answers there."""
    with suppress(StopIteration, ValueError, ConnectionError):
        server = json.loads(next(runtime.glob("jpserver-*.json")).read_text())
        if server["port"]:
            socket.create_connection(("127.0.0.1", server["port"])).close()
            return server
    return None


@contextmanager
def formgrader(page, out):
    """Run `fairlib mark`, go to the lesson's list of submissions, and press Ctrl-C at the end."""
    runtime = Path(tempfile.mkdtemp(dir=out.parent))
    settings = {"HOME": str(out.parent), "JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_PORT": "0"}
    command = [Path(sys.executable).with_name("fairlib"), "mark", out, "--no-browser"]
    # A test run in the background of a shell ignores Ctrl-C, and its children would too.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    environment = settings | {"PATH": "/usr/bin:/bin"}
    with subprocess.Popen(command, env=environment, preexec_fn=heed) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while not (server := listening(runtime)):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            stranger = HTTPConnection("127.0.0.1", server["port"])
            stranger.request("GET", "/formgrader/api/students")
            assert stranger.getresponse().status in (302, 403)
            stranger.close()
            page.goto(f"http://127.0.0.1:{server['port']}/?token={server['token']}")
            page.get_by_role("link", name=LESSON).click()
            page.wait_for_url(f"**/gradebook/{LESSON}*")
            with page.expect_response(re.compile("api/submitted_notebooks")) as listing:
                page.get_by_role("link", name=LESSON).click()
            yield {entry["student"]: entry["id"] for entry in listing.value.json()}
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@contextmanager
def submission(page, submission_id):
    listing = page.url
    page.locator(f"a[href$='{submission_id}']:visible").click()
    page.wait_for_function("window.formgrader?.grades?.loaded && formgrader.comments?.loaded")
    yield
    page.goto(listing)


def type_in(page, field, text):
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.fill(f"#{field}", str(text))
        page.locator(f"#{field}").blur()


def assert_the_proof_is_typeset_and_stays_text(page):
    assert "My proof <script>" in page.inner_text("body")
    assert page.locator("p:has-text('My proof') mfrac").is_visible()
    assert page.evaluate("window.ran") is None


def open_on_a_phone(page, path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_formgrader_the_feedback_the_class_page_and_the_sheet_agree(page, tmp_path):
    download, out = tmp_path / "in", tmp_path / "out"

    def upload(student, number, work):
        hand_in(tmp_path, "in", work.set(WRITTEN, PROOF), f"{student}_{number}_{LESSON}.ipynb")

    assert main(["made-up-class", str(tmp_path), "--students", "3"]) == 0
    shutil.unpack_archive(tmp_path / "submissions.zip", download)
    for path in download.glob("student0[12]*"):
        path.unlink()
    upload(ADA, 5001, Work().set(FUNCTION.answer, WRONG).add(FUNCTION, f"print({MARKUP!r})"))
    upload(BO, 5002, Work().set(FUNCTION.answer, WRONG))
    grade(download, out)
    assert rows(out)[ADA]["status"] == "awaiting_marks"

    with formgrader(page, out) as submissions:
        for student, overruled in ((ADA, FUNCTION.points), (BO, 0.5)):
            with submission(page, submissions[student]):
                assert_the_proof_is_typeset_and_stays_text(page)
                type_in(page, WRITTEN.id, 2)
                type_in(page, f"{WRITTEN.id}-comment", "Nearly.")
                type_in(page, FUNCTION.id, overruled)
    assert float(rows(out)[BO]["score"]) == FULL - FUNCTION.points + 0.5 + 2

    # Bo's new answer is wrong too, so the half point that he was given for the old one goes.
    upload(BO, 6002, Work().set(FUNCTION.answer, WRONG.replace("0.123", "0.456")))
    (change,) = grade(download, out).changes
    assert change.startswith(BO)
    assert main(["export", str(out), str(tmp_path / "canvas.csv"), "--column", "Homework"]) == 0

    scores = {ADA: FULL + 2, BO: FULL - FUNCTION.points + 2}
    with formgrader(page, out) as submissions:
        for student, score in scores.items():
            row = page.locator(f"tr:has(a[href$='{submissions[student]}'])")
            assert f"{score:g} / {TOTAL:g}" in row.inner_text()
    with (tmp_path / "canvas-filled.csv").open(encoding="utf-8") as file:
        sheet = {row[1]: row[-1] for row in csv.reader(file)}
    assert sheet["1003"] == ""  # whose upload broke off
    for student, score in scores.items():
        assert float(rows(out)[student]["score"]) == score
        assert float(sheet[student[-4:]]) == pytest.approx(10 * score / TOTAL, abs=0.0051)
        open_on_a_phone(page, out / "feedback" / student / LESSON / f"{LESSON}.html")
        assert page.inner_text("h1") == f"Score: {score:g} of {TOTAL:g}"
        assert "Nearly." in page.inner_text("body")
        assert ("in place of the automatic 0" in page.inner_text("body")) == (student == ADA)
        assert_the_proof_is_typeset_and_stays_text(page)
    open_on_a_phone(page, out / "class.html")
    tally = page.inner_text(f"[id='{LESSON}-{FUNCTION.id}']")
    assert "50% (1 of 2)" in tally and "1 overruled" in tally and "1 × other" in tally
