import json

import pandas as pd
import pytest

from benchmarks import svc_bias

STORED = pd.read_csv(svc_bias.ROWS, index_col="seed")


def test_first_seeds_come_out_as_stored(tmp_path):
    pd.testing.assert_frame_equal(svc_bias.finish(tmp_path / "rows.csv", 2), STORED.head(2))


def test_a_stopped_study_measures_only_the_missing_seeds(tmp_path, monkeypatch):
    path = tmp_path / "rows.csv"
    STORED.head(3).to_csv(path)
    monkeypatch.setattr(svc_bias, "measure", lambda seed: dict.fromkeys(STORED, seed))
    assert svc_bias.finish(path, 5)["flat"].tolist() == [*STORED["flat"].head(3), 3, 4]


def test_summary_is_that_of_the_stored_rows():
    assert STORED.index.tolist() == list(range(svc_bias.N_SEEDS))
    summary = json.loads(svc_bias.SUMMARY.read_text(encoding="utf-8"))
    assert summary == svc_bias.summarise(STORED)


def test_means_match_plain_scikit_learn():
    means = STORED[["truth_500", "flat", "nested"]].mean().tolist()
    assert means == pytest.approx([0.8947, 0.8966, 0.8911], abs=5e-5)
