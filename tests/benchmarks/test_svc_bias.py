import json

import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, cross_val_score

from benchmarks import svc_bias

STORED = pd.read_csv(svc_bias.ROWS, index_col="seed")


def test_the_first_seed_comes_out_as_stored(tmp_path):
    pd.testing.assert_frame_equal(svc_bias.finish(tmp_path / "rows.csv", 1), STORED.head(1))


def test_a_stopped_study_measures_only_the_missing_seeds(tmp_path, monkeypatch):
    path = tmp_path / "rows.csv"
    STORED.head(3).to_csv(path)
    monkeypatch.setattr(svc_bias, "measure", lambda seed: dict.fromkeys(STORED, seed))
    assert svc_bias.finish(path, 5)["flat"].tolist() == [*STORED["flat"].head(3), 3, 4]


def test_summary_is_that_of_the_stored_rows():
    assert STORED.index.tolist() == list(range(svc_bias.N_SEEDS))
    summary = json.loads(svc_bias.SUMMARY.read_text(encoding="utf-8"))
    assert summary == svc_bias.summarise(STORED)


def test_a_stored_row_is_what_plain_scikit_learn_gives():
    seed = svc_bias.N_SEEDS - 1
    X, y = make_classification(1000, 20, n_informative=10, random_state=seed)
    search = GridSearchCV(svc_bias.MODEL, svc_bias.GRID, cv=svc_bias.INNER)
    nested = cross_val_score(search, X[:500], y[:500], cv=svc_bias.OUTER).mean()
    assert nested == pytest.approx(STORED["nested"][seed], abs=5e-5)
