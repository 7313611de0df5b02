import dataclasses
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats as scipy_stats

from fairlib import stats
from fairlib.stats import difference, rank_models

quick = settings(max_examples=60)
shares = st.integers(0, 100).map(lambda hits: hits / 100)
pairs = st.lists(st.tuples(shares, shares), min_size=2, max_size=30).map(np.transpose)


def with_t(t, n_splits, margin=None):
    return stats.Difference(t * math.sqrt(1 / n_splits + 0.25), 1.0, n_splits, 0.25, margin)


def test_worked_example():
    d = difference([0] * 6, [3, 1, -1, 4, 2, 3], k=3)
    assert [d.gap, d.sd, d.naive_se, d.corrected_se] == approx([2, 1.79, 0.73, 1.46], abs=5e-3)
    assert (round(d.naive_t, 1), round(d.t, 1), d.verdict) == (2.7, 1.4, "undecided")
    with pytest.raises(dataclasses.FrozenInstanceError):
        d.gap = 0


@pytest.mark.parametrize(
    ("t", "n_splits", "verdict", "reason"),
    [
        (2.1, 25, "better", ""),
        (-2.1, 25, "worse", ""),
        (1.9, 25, "undecided", ""),
        (2.03, 25, "undecided", "the t-test needs 2.06"),
        (2.5, 5, "undecided", "the t-test needs 2.78"),
        (1.99, 250, "undecided", "within two standard errors"),
    ],
)
def test_both_halves_of_the_rule_must_agree(t, n_splits, verdict, reason):
    d = with_t(t, n_splits)
    assert (d.verdict, bool(d.reason())) == (verdict, bool(reason))
    assert reason in repr(d)
    assert ("smallest detectable gap" in repr(d)) == (verdict == "undecided")


def test_a_real_gap_inside_the_margin_is_equivalent_and_says_so():
    d = with_t(3, 25, margin=5)
    assert d.decided and d.verdict == "equivalent" and "gap is real" in repr(d)


@pytest.mark.parametrize("kind", [list, np.float32, pd.Series])
@pytest.mark.parametrize(
    ("b", "reason"), [([0.9, 0.8, 0.7], "identical"), ([0.8, 0.7, 0.6], "constant gap")]
)
def test_gaps_that_never_vary_are_no_evidence(kind, b, reason):
    d = difference(kind([0.9, 0.8, 0.7]), kind(b), k=3, margin=0.5)
    assert (d.verdict, d.p_value, d.passes_rule_of_two) == ("undecided", 1, False)
    assert d.confidence_interval() == (-math.inf, math.inf)
    assert reason in repr(d) and reason in d._repr_html_()


@pytest.mark.parametrize(
    ("a", "b", "options", "cause"),
    [
        ([1, 2, 3], [1, 2], {"k": 3}, "a has 3 scores and b has 2"),
        ([1, np.nan], [1, 2], {"k": 2}, "holds nan at position 1"),
        ([1, 2], [np.inf, 2], {"k": 2}, "b must be finite"),
        ([1], [2], {"k": 2}, "at least 2"),
        (0.9, 0.8, {"k": 2}, "flat list"),
        (["high", "low"], [1, 2], {"k": 2}, "only numbers"),
        ([1, 2], [2, 4], {}, "either k="),
        ([1, 2], [2, 4], {"n_train": 80}, "either k="),
        ([1, 2], [2, 4], {"k": 2, "n_train": 8, "n_test": 2}, "either k="),
        ([1, 2], [2, 4], {"k": 1}, "at least 2"),
        ([1, 2], [2, 4], {"n_train": 0, "n_test": 2}, "n_train must be"),
        ([1, 2], [2, 4], {"k": 2, "margin": -1}, "margin must be"),
    ],
)
def test_bad_input_names_its_cause(a, b, options, cause):
    with pytest.raises(ValueError, match=cause):
        difference(a, b, **options)


def test_a_level_in_per_cent_is_refused():
    with pytest.raises(ValueError, match="0.95 means 95%"):
        with_t(1, 5).confidence_interval(95)


@quick
@given(pairs, st.sampled_from([1e-9, 1.0, 1e12]))
def test_order_and_units_do_not_change_the_evidence(scores, unit):
    d, turned = difference(*scores, k=5), difference(*(unit * scores[::-1]), k=5)
    assert turned.t == approx(-d.t, abs=1e-6)
    assert max(map(len, repr(turned).splitlines())) <= 90


@quick
@given(pairs, st.floats(0.01, 1))
def test_tests_agree_with_their_intervals(scores, margin):
    d = difference(*scores, k=5, margin=margin)
    low, high = d.confidence_interval(0.95)
    assert (d.p_value < 0.05) == (not low <= 0 <= high)
    low, high = d.confidence_interval(0.90)
    assert (d.verdict == "equivalent") == (-margin < low and high < margin)


@quick
@given(pairs)
def test_blocks_get_the_plain_paired_t(scores):
    d = stats.block_difference(*scores)
    assume(d.sd)
    assert d.p_value == approx(scipy_stats.ttest_rel(*scores).pvalue)
    assert d.p_value == approx(difference(*scores, k=5).naive_p_value)


@quick
@given(st.lists(shares, min_size=1, max_size=12).map(np.array))
def test_holm_lies_between_no_adjustment_and_bonferroni_in_any_order(p):
    adjusted = stats.holm(p)
    assert (p <= adjusted).all() and (adjusted <= np.minimum(1, len(p) * p)).all()
    assert stats.holm(p[::-1])[::-1] == approx(adjusted)


def test_the_smallest_detectable_gap_is_found_four_times_in_five():
    draws = np.random.default_rng(0).normal(stats.detectable_multiple(6) / 6**0.5, size=(20000, 6))
    assert (scipy_stats.ttest_1samp(draws, 0, axis=1).pvalue < 0.05).mean() == approx(0.8, abs=0.01)


def test_series_are_paired_by_label():
    a = pd.Series([0.70, 0.80, 0.90, 0.60], index=list("wxyz"))
    b = a + [0.02, 0.03, 0.01, 0.02]
    assert difference(a, b[::-1], k=4) == difference(a.to_numpy(), b.to_numpy(), k=4)
    assert rank_models({"a": a, "b": b[::-1]}).mean_ranks == {"a": 2, "b": 1}
    # Slices of one long table share no label, and are in the same order.
    assert difference(a, b.set_axis(list("abcd")), k=4) == difference(a, b, k=4)


@pytest.mark.parametrize("labels", ["xyzq", "xwww"])
def test_series_whose_labels_do_not_pair_up_are_refused(labels):
    a, b = (pd.Series([1.0, 2, 3, 5], index=list(index)) for index in ("wxyz", labels))
    with pytest.raises(ValueError, match="cannot be paired by label"):
        difference(a, b, k=4)


@pytest.mark.parametrize("design", [{}, {"k": 5}, {"n_train": 800, "n_test": 200}])
def test_scores_of_single_rows_are_sent_to_the_route_for_one_test_set(design):
    a, b = np.random.default_rng(0).random((2, 200)) < 0.8
    with pytest.raises(ValueError, match="evaluate_predictions"):
        difference(a, b, **design)
    assert difference(a, b, k=200).n_splits == 200  # leave-one-out does score single rows
