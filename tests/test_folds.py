import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import TimeSeriesSplit

import fairlib as fl

quick = settings(max_examples=40, deadline=None, derandomize=True)
labels = st.lists(st.sampled_from("abcdefgh"), max_size=40).map(lambda y: y + list("aaaaabcde"))


def assert_partitions(folds):
    everything = list(range(folds.n_rows))
    for train, test in folds:
        assert len(test) and sorted([*train, *test]) == everything
    for start in range(0, len(folds), folds.k):
        assert sorted(np.concatenate([t for _, t in folds[start : start + folds.k]])) == everything
    assert folds.test_train_ratio == pytest.approx(1 / (folds.k - 1))


def test_breast_cancer_folds_have_the_sizes_of_lesson_01():
    folds = fl.stratified_folds(load_breast_cancer().target)
    assert [len(test) for _, test in folds] == [115, 115, 113, 113, 113] * 5
    assert folds.describe() == "5 repeats of stratified 5-fold cross-validation"


@quick
@given(labels, st.integers(2, 5), st.integers(0, 99))
def test_stratified_folds_share_out_each_class(y, k, seed):
    folds = fl.stratified_folds(y, k, 3, seed)
    assert_partitions(folds)
    for label in set(y):
        assert np.ptp([sum(y[row] == label for row in test) for _, test in folds]) <= 1


@quick
@given(st.integers(5, 60), st.integers(2, 5), st.integers(0, 99))
def test_shuffled_folds_are_even(n_rows, k, seed):
    folds = fl.shuffled_folds(n_rows, k, 2, seed)
    assert_partitions(folds)
    assert np.ptp([len(test) for _, test in folds]) <= 1
    assert folds == fl.shuffled_folds(np.zeros(n_rows), k, 2, seed)


@quick
@given(labels, st.integers(2, 5), st.integers(0, 99))
def test_group_folds_keep_groups_whole(groups, k, seed):
    folds = fl.group_folds(groups, k, 3, seed)
    assert_partitions(folds)
    for train, test in folds:
        assert not {groups[row] for row in train} & {groups[row] for row in test}


def test_groups_are_reshuffled_for_each_repeat_unless_there_is_one_way_to_split():
    folds = fl.group_folds(np.arange(120) // 4)
    assert len({tuple(test) for _, test in folds}) == 25
    assert fl.group_folds(np.arange(20) // 4).repeats == 1


def test_forward_blocks_are_time_series_splits():
    expected = TimeSeriesSplit(4, gap=3).split(np.zeros(53))
    np.testing.assert_equal(list(fl.forward_blocks(53, 4, gap=3)), list(expected))


@quick
@given(st.integers(0, 9999), st.integers(2, 5))
def test_stratified_group_folds_give_the_rarest_class_to_every_fold(seed, k):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(30), rng.integers(3, 12, 30))
    y = np.isin(np.arange(len(groups)), np.searchsorted(groups, rng.choice(30, k, replace=False)))
    folds = fl.group_folds(groups, k, 3, seed, y=y)
    assert_partitions(folds)
    for train, test in folds:
        assert y[test].sum() == 1 and not set(groups[train]) & set(groups[test])
    assert np.ptp([len(test) for _, test in folds]) <= 2 * 11


DAYS = pd.date_range("2019-12-20", periods=24)
SPELLINGS = {
    "numbers": np.arange(24),
    "dates": DAYS,
    "zoned": DAYS.tz_localize("Asia/Tokyo"),
    "periods": DAYS.to_period("D"),
    "date objects": DAYS.date,
    "text": DAYS.strftime("%Y-%m-%d"),
    "ordered names": pd.Categorical.from_codes(range(24), list("zyxwvutsrqponmlkjihgfedc"), True),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_forward_blocks_follow_the_time_of_a_shuffled_panel(spelling):
    day = np.random.default_rng(0).permutation(np.repeat(np.arange(24), 3))
    time = SPELLINGS[spelling][day]
    folds = fl.forward_blocks(72, blocks=3, gap=2, time=time)
    for (train, test), start in zip(folds, (6, 12, 18), strict=True):
        assert day[train].tolist() == np.repeat(np.arange(start - 2), 3).tolist()
        assert day[test].tolist() == np.repeat(np.arange(start, start + 6), 3).tolist()
    if spelling not in ("numbers", "ordered names"):
        for index in (time, pd.MultiIndex.from_arrays([np.arange(72) % 3, time])):
            assert fl.forward_blocks(pd.Series(0, index), blocks=3, gap=2) == folds


def test_folds_are_frozen_and_compare_by_their_rows():
    folds = fl.shuffled_folds(20)
    with pytest.raises(ValueError, match="read-only"):
        folds[0][1][0] = 3
    assert folds == pickle.loads(pickle.dumps(folds))
    assert folds != fl.shuffled_folds(20, seed=1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fl.stratified_folds([0, 1] * 9, k=1), "k must be a whole number"),
        (lambda: fl.stratified_folds([0, 1] * 9, repeats=0), "repeats must be"),
        (lambda: fl.stratified_folds([0, 1] * 3), "only 3 rows in the largest class"),
        (lambda: fl.stratified_folds(np.linspace(0, 1, 30)), "shuffled_folds"),
        (lambda: fl.stratified_folds([0, 1, np.nan] * 9), "missing value at row 2"),
        (lambda: fl.stratified_folds(np.eye(9)), "one label per row"),
        (lambda: fl.group_folds(list("aabbcc")), "only 3 groups"),
        (lambda: fl.shuffled_folds(3), "only 3 rows"),
        (lambda: fl.forward_blocks(12, gap=2), "too few"),
        (lambda: fl.forward_blocks(12, time=[1, 2] * 6), "2 distinct times are too few"),
        (lambda: fl.forward_blocks(12, time=range(9)), "12 rows, but time has 9"),
        (lambda: fl.forward_blocks(12, time="date"), "one date or number per row"),
        (lambda: fl.forward_blocks(2, time=["3/4/2020", "4/3/2020"]), "'3/4/2020'.*to_datetime"),
        (lambda: fl.forward_blocks(2, time=pd.to_datetime(["2020", None])), "missing value"),
        (lambda: fl.group_folds(range(9), y=[0, 1]), "9 rows, but y has 2"),
    ],
)
def test_impossible_folds_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
