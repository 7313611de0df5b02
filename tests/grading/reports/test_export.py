"""Filling marks into the files that Canvas and Moodle export."""

import pytest

from fairlib.grading.intake.platform_sheet import PlatformSheet
from fairlib.grading.records import Record
from fairlib.grading.reports.export import fill_marks
from fairlib.grading.reports.results import SubmissionResult

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Homework 3 (55),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,20.00,(read only)
"Müller, Zoë",11,007,zoe,A,4.00,{},=1+1
"Doe, Jo",12,008,jo,A,,3.00,80.50
"Doe, Jo",13,009,jo2,A,,,
"Roe, Al",14,010,al,A,EX,,
"""
MOODLE = """\ufeffID;Vollständiger Name;Status;Bewertung;Bestwertung;Bewertung kann geändert werden
Teilnehmer/in11;Zoë Müller;Abgegeben;{};10,00;Ja
Teilnehmer/in12;Jo Doe;Abgegeben;;10,00;Ja
Teilnehmer/in13;Jo Doe;Abgegeben;;10,00;Ja
"""


def result(name, score=12, status="graded", lesson="03"):
    platform_id = name.rpartition("_")[2] if "_" in name else ""
    return SubmissionResult(Record(name, lesson, name, platform_id), status, score, 16, "", "")


CLASS = [
    result("mullerzoe_11"),
    result("doejo_12", status="awaiting_marks"),
    result("doejo_13", None, "needs_review"),
    result("gone_99"),
]


@pytest.fixture
def fill(tmp_path):
    def fill(content, column, results=CLASS, lessons=("03",), points=None):
        path = tmp_path / "gradebook.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        sheet = PlatformSheet(path, column)
        return fill_marks(sheet, results, lessons, points), sheet.to_bytes()

    return fill


def test_only_final_marks_are_filled_and_the_rest_are_listed(fill):
    filled, written = fill(CANVAS.format(""), "homework 3")
    assert written.decode() == CANVAS.format("15")
    assert filled.unfinished == ["Doe, Jo (03 is awaiting_marks)", "Doe, Jo (03 is needs_review)"]
    assert (filled.absent, filled.unmatched) == (["Roe, Al"], ["gone_99 (03)"])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("cp1252"),
        lambda text: f"Exported grades\n\n{text},,,,,,,\n".encode(),
        lambda text: text.replace(",11,", ", 11.0 ,").encode(),
    ],
)
def test_a_file_comes_back_as_it_was_saved(fill, save):
    assert fill(save(CANVAS.format("")), "Homework 3 (55)")[1] == save(CANVAS.format("15"))


def test_moodle_worksheet_in_another_language(fill):
    assert fill(MOODLE.format(""), "Bewertung")[1].decode() == MOODLE.format("7,5")


def test_a_reordered_moodle_worksheet(fill):
    text = "Maximum Grade,Grade,Attempts,Full name,Identifier\n20.00,{},2,Zoë,Participant 11\n"
    assert fill(text.format(""), "Grade")[1].decode() == text.format("15")


def test_several_lessons_share_a_column_and_all_are_needed(fill):
    second = [result("Zoë Müller_71", 4, lesson="04"), result("Jo Doe_72", lesson="04")]
    first = [result("Zoë Müller_11"), result("Jo Doe_12")]
    filled, written = fill(MOODLE.format(""), "Bewertung", first + second, ["03", "04"])
    assert written.decode() == MOODLE.format("5")
    assert filled.unfinished == ["Jo Doe (04 was not submitted)"]
    assert filled.unmatched == ["Jo Doe_72 (04)"]


@pytest.mark.parametrize("folder", ["zoe", "007", "11", "müller, zoë"])
def test_a_plain_folder_is_matched_by_any_id_or_the_name(fill, folder):
    filled, written = fill(CANVAS.format(""), "Homework 3", [result(folder), result("Doe, Jo")])
    assert written.decode() == CANVAS.format("15")
    assert filled.unmatched == ["Doe, Jo (03)"]


def test_points_are_never_guessed(fill):
    bare = "Student,ID,Section,Homework (1)\nZoë,11,A,{}\n"
    with pytest.raises(ValueError, match="--points"):
        fill(bare.format(""), "Homework")
    assert fill(bare.format(""), "Homework", points=100)[1].decode() == bare.format("75")


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        (CANVAS, "Homework 4", r"no column 'Homework 4'.*'Homework 3 \(55\)'"),
        (CANVAS, "ID", "who the students are"),
        (CANVAS.replace("Quiz", "Homework 3"), "Homework 3", "2 columns"),
        (CANVAS.encode("utf-16"), "Homework 3", "CSV UTF-8"),
    ],
)
def test_bad_files_are_refused_with_the_cause(fill, content, column, cause):
    with pytest.raises(ValueError, match=cause):
        fill(content, column)
