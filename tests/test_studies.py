"""The long studies: their docs match their results, and they measure what the library ships."""

import importlib
import re

import pytest
from pytest import approx

import fairlib as fl
from benchmarks import cells, error_rates, error_rates_tables, nested_coverage
from benchmarks.error_rates_scenarios import SCENARIOS
from fairlib.simulation import Estimate, NearestMean

UNSTABLE = ("no signal", "1-NN", "1-NN, stable")


def page(name):
    return (cells.DOCS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("study", "all_cells", "name", "tables"),
    [
        ("error_rates", error_rates.CELLS, "error-rates.md", error_rates_tables.tables),
        ("nested_coverage", nested_coverage.CELLS, "methods.md", nested_coverage.tables),
    ],
)
def test_the_docs_show_the_stored_results(study, all_cells, name, tables):
    results = cells.load(study)
    assert list(results) == list(all_cells)
    assert cells.with_tables(page(name), tables(results)) == page(name)


@pytest.mark.parametrize("n_rows", [100, 1000])
@pytest.mark.parametrize("scenario", [name for name in SCENARIOS if name not in UNSTABLE])
def test_the_default_keeps_its_false_alarms_for_stable_learners(scenario, n_rows):
    rate, error = cells.load("error_rates")[f"{scenario} / {n_rows}"]["false alarms: default"]
    assert rate <= 0.06 + 2 * error


@pytest.mark.parametrize("seed", range(3))
def test_the_studys_default_is_what_the_library_does(seed):
    scenario = SCENARIOS["dummy, weighted"]
    data = scenario.population.sample(200, seed)
    folds = error_rates.usual_folds(data)
    a, b = (error_rates.run(scenario, data, folds, dial) for dial in (None, 0.7))
    X = scenario.view(data, 0.7)[1]
    scores = fl.evaluate({"a": scenario.a, "b": NearestMean()}, X, data.y, folds=folds)
    shipped = fl.compare(scores, "a", test="corrected-t")["b"].difference
    assert shipped.extra_variance > 0
    found = dict(error_rates.five_folds(a, b, data, None))["default"]
    assert found.interval == approx(shipped.confidence_interval(), abs=5e-4)
    intervals = error_rates.score_intervals(a, data, error_rates.five_folds)
    assert intervals["default"] == approx(scores.interval("a", test="corrected-t"), abs=5e-4)


def test_a_stored_cell_comes_out_of_todays_code():
    stored = cells.load("error_rates")["time 0.7 / 100"]
    found = error_rates.cell(SCENARIOS["time 0.7"], 100, 1, designs=[error_rates.blocks])
    assert "false alarms: default" in found
    for name, estimate in found.items():
        assert estimate.value == approx(stored[name][0], abs=2e-3)


def test_a_stopped_study_resumes_at_the_first_missing_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "RESULTS", tmp_path)
    ran = []

    def cell(n_jobs):
        ran.append(n_jobs)
        if len(ran) == 2:
            raise KeyboardInterrupt
        return {"calls": Estimate(len(ran), 0)}

    study = {"first": cell, "second": cell}
    with pytest.raises(KeyboardInterrupt):
        cells.run_missing("toy", study, None, 1)
    cells.run_missing("toy", study, None, 1)
    assert cells.load("toy") == {"first": {"calls": [1, 0]}, "second": {"calls": [3, 0]}}
    assert cells.run_missing("toy", study, "fir", 1)["first"] == {"calls": [4, 0]}


@pytest.mark.parametrize("module", ["", ".stats", ".simulation", ".datasets"])
def test_the_api_page_has_every_public_name(module):
    names = importlib.import_module("fairlib" + module).__all__
    assert [name for name in names if not re.search(rf"`{name}\b", page("api.md"))] == []


def test_the_api_pages_example_runs():
    (code,) = re.findall(r"```python\n(.*?)```", page("api.md"), re.DOTALL)
    exec(code, names := {})
    assert names["coverage"].value > 0.88
