"""The recipes of docs/one-test-set.md, on logs that the two harnesses wrote for stand-in models.

Inspect's logs are cut down to their results and their samples, without the samples' events.
"""

import json
import re
from pathlib import Path

import pytest

import fairlib as fl

LOGS = Path(__file__).with_name("harness_logs")
PAGE = Path(__file__).parents[2] / "docs" / "one-test-set.md"


@pytest.fixture
def scores(monkeypatch):
    monkeypatch.chdir(LOGS)
    recipes = PAGE.read_text(encoding="utf-8").partition("### From lm-evaluation-harness")[2]
    names, found = {"fl": fl}, []
    for code in re.findall(r"```python\n(.*?)```", recipes, re.DOTALL):
        exec(code, names)
        found.append(names["scores"])
    return found


def test_lm_evaluation_harness(scores):
    for log in LOGS.glob("results/*/*.jsonl"):
        marks = [json.loads(line)["acc"] for line in log.read_text().splitlines()]
        assert scores[0].mean(log.parent.name) == pytest.approx(sum(marks) / len(marks))
    assert "8 items" in repr(fl.compare(scores[0], "old"))


def test_inspect(scores):
    for log in (json.loads(path.read_text()) for path in LOGS.glob("logs/*.json")):
        reported = log["results"]["scores"][0]["metrics"]["accuracy"]["value"]
        assert scores[1].mean(log["eval"]["model"]) == pytest.approx(reported)
    assert "8 items in 4 clusters" in repr(fl.compare(scores[1]))
