"""Figures that others have published or computed; each file in reference/ names its source."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats as scipy_stats

from fairlib import stats
from fairlib.stats.one_test_set import mcnemar_p


def reference(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text("utf-8"))


SKLEARN, DEMSAR = reference("scikit_learn"), reference("demsar")
MLXTEND, OTHERS = reference("mlxtend"), reference("holm_tost_power")


def first_minus_second(first, second):
    scores = SKLEARN["scores"]
    return stats.difference(scores[second], scores[first], n_train=90, n_test=10, margin=0.01)


def test_scikit_learns_example_of_two_models():
    d, expected = first_minus_second("rbf", "linear"), SKLEARN["expected"]
    found = {
        "t": d.t,
        "p_one_sided": d.p_value / 2,
        "naive_t": d.naive_t,
        "naive_p_one_sided": d.naive_p_value / 2,
        "p_first_better": d.bayesian(1e-12).better,
        "p_rope": d.bayesian().equivalent,
    }
    assert found == approx({name: expected[name] for name in found}, abs=5e-4)
    for level, ends in expected["intervals"].items():
        assert d.confidence_interval(float(level)) == approx(ends, abs=5e-7)


@pytest.mark.parametrize("pair", SKLEARN["expected"]["pairs"], ids=lambda pair: "-".join(pair[:2]))
def test_scikit_learns_table_of_pairs(pair):
    d = first_minus_second(*pair[:2])
    chances = d.bayesian()
    found = [d.t, min(1, 6 * d.p_value / 2), chances.worse, chances.better, chances.equivalent]
    assert found == approx(pair[2:], abs=5e-4)


def test_two_one_sided_tests_match_statsmodels():
    case = OTHERS["tost"]
    d = stats.difference(np.zeros(25), case["d"], k=case["k"], margin=case["margin"])
    assert d.equivalence_p == approx(case["expected_p"])
    assert d.verdict == "equivalent"


def test_holm_matches_r():
    assert stats.holm(OTHERS["holm"]["p"]) == approx(OTHERS["holm"]["adj"])


@pytest.mark.parametrize("case", OTHERS["power"])
def test_detectable_multiple_matches_r(case):
    assert stats.detectable_multiple(case["J"]) == approx(case["ncp"], abs=1e-4)


@pytest.mark.parametrize("case", MLXTEND["cases"], ids=lambda case: case["name"])
def test_five_by_two_matches_mlxtend(case):
    scores = np.zeros(10), np.ravel(case["differences_5x2"])
    t, f = stats.five_by_two_t(*scores), stats.five_by_two_f(*scores)
    found = {"t": t.statistic, "p_t": t.p_value, "F": f.statistic, "p_F": f.p_value}
    assert found == approx(case["expected"], abs=6e-4)


def test_mcnemars_test_matches_mlxtend():
    def p_value(case):
        (_, only_a), (only_b, _) = case["table"]
        a_is_right = np.arange(only_a + only_b) < only_a
        return mcnemar_p(a_is_right, ~a_is_right)

    exact, approximate = MLXTEND["mcnemar"]
    assert p_value(exact) == approx(exact["exact_p"])
    assert p_value(approximate) == approx(approximate["p"], abs=1e-3)


def demsar_table():
    table = pd.DataFrame(DEMSAR["auc"], DEMSAR["datasets"], DEMSAR["models"])
    table.loc["voting", "C4.5+cf"] += 1e-4  # the paper ranks this printed tie from more decimals
    return table


def test_demsars_ranks_from_scores_and_from_ranks():
    expected = DEMSAR["expected"]
    ranks = pd.DataFrame(DEMSAR["ranks"], columns=DEMSAR["models"])
    for found in stats.rank_models(demsar_table()), stats.rank_models(ranks, lower_is_better=True):
        assert list(found.mean_ranks.values()) == approx(expected["mean_ranks"], abs=5e-4)
        assert [found.chi2, found.f, found.critical_difference] == approx(
            [expected["chi2"], expected["F"], expected["cd_05"]], abs=5e-3
        )
        assert scipy_stats.f.isf(found.p_value, 3, 39) == approx(found.f)
        assert found.f > expected["F_crit"] and found.p_value < 0.05


def test_demsars_critical_values_and_holm():
    expected = DEMSAR["expected"]
    assert stats.critical_difference(4, 14, alpha=0.1) == approx(expected["cd_10"], abs=5e-3)
    q = [stats.critical_difference(c, 1) / np.sqrt(c * (c + 1) / 6) for c in range(2, 11)]
    assert q == approx(expected["q_05_k2_to_10"], abs=1e-3)
    assert (stats.holm(expected["p_vs_first"]) < 0.05).tolist() == expected["holm_reject"]


def test_demsars_wilcoxon():
    (pair,) = stats.rank_models(demsar_table().iloc[:, :2]).pairs
    assert (pair.first, pair.statistic) == ("C4.5+m", min(DEMSAR["expected"]["wilcoxon_first_two"]))
    assert pair.p_value == approx(DEMSAR["scipy_wilcoxon_p"])
