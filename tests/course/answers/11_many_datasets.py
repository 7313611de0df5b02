RANKS = """
def mean_ranks_of(table, is_loss):
    rows = [pd.Series(row).rank(ascending=bool({}), method="{}")
            for row, loss in zip(table, is_loss)]
    return sum(rows) / len(rows)
"""
SUMS = """
def signed_rank_sums(a, b):
    gaps = {}
    ranks = stats.rankdata(abs(gaps))
    return [ranks @ (1 + side * np.sign(gaps)) / 2 for side in (1, -1)]
"""
RIVALS = """
def rivals_for_b(a, b):
    return {}
"""
BENCHMARK = """
runs = [fl.evaluate(methods, X, y, folds=fl.stratified_folds(y, repeats=1)) for X, y in problems]
table = {{name: np.{} for name in methods}}
benchmark_ranks, findings = list(fl.rank_models(table).mean_ranks.values()), "a, c"
"""
ONE_RIVAL = "[[high - 0.001 if high > low else 1] * {} for low, high in zip(a, b)]"

ANSWERS = {
    "ranks_by_hand": {
        "right": ["turn_ranks, turn_chi2, turn_f = (2.1, 2.7, 1.2), 5.7, 5.3"],
        "wrong": [
            ("turn_ranks = [1.9, 1.3, 2.8]", "upside-down"),
            ("turn_ranks = [2, 2.6, 1.2]", "ties-not-shared"),
            ("turn_ranks, turn_chi2 = [2.1, 2.7, 1.2], 6", "tie-corrected"),
        ],
    },
    "fewest_datasets": {
        "right": ["fewest_for_one_pair, fewest_for_five_methods = 6, 9.0"],
        "wrong": [
            ("fewest_for_one_pair = 5", "one-sided"),
            ("fewest_for_one_pair, fewest_for_five_methods = 6, 8", "models-not-pairs"),
            ("fewest_for_one_pair, fewest_for_five_methods = 6, 10", "pairs-twice"),
        ],
    },
    "folds_as_datasets": {
        "right": ["review_fault, review_cd, review_pairs = 'B', 0.606 * 10**0.5, 1"],
        "wrong": [
            ("review_fault = 'c'", "wants-holm"),
            ("review_fault, review_cd = 'b', 6.06", "no-root"),
            ("review_fault, review_cd = 'b', 1.46", "one-pair-multiple"),
            ("review_fault, review_cd = 'b', 1.25", "lessons-own-value"),
            ("review_fault, review_cd, review_pairs = 'b', 1.91, 6", "folds-as-datasets"),
        ],
    },
    "run_a_benchmark": {
        "right": [
            BENCHMARK.format("mean([run[name] for run in runs], axis=1)"),
            "benchmark_ranks, findings = [1.71, 2.79, 1.5], 'C and A'",
        ],
        "wrong": [
            (BENCHMARK.format("ravel([run[name] for run in runs])"), "folds-as-datasets"),
            ("benchmark_ranks = [1.5, 1.71, 2.79]", "best-first"),
            ("findings = 'abc'", "rank-as-verdict"),
            ("findings = 'acd'", "undecided-as-equal"),
        ],
    },
    "mixed_metric_ranks": {
        "right": [RANKS.format("loss", "average")],
        "wrong": [
            (RANKS.format("False", "average"), "direction-ignored"),
            (RANKS.format("not loss", "average"), "upside-down"),
            (RANKS.format("loss", "first"), "ties-by-position"),
            (RANKS.format("loss", "min"), "ties-not-shared"),
        ],
    },
    "signed_rank_sums": {
        "right": [SUMS.format("np.rint(1000 * b) - np.rint(1000 * a)")],
        "wrong": [
            (SUMS.format("b - a"), "float-noise"),
            (SUMS.format("(b - a)[b != a].round(3)"), "zeros-dropped"),
            (SUMS.format("(a - b).round(3)"), "sides-swapped"),
            (SUMS.format("b - a + 0 * stats.wilcoxon(b - a).statistic"), "banned-call"),
        ],
    },
    "rig_the_ranking": {
        "right": [RIVALS.format(ONE_RIVAL.format(9))],
        "wrong": [
            (RIVALS.format(ONE_RIVAL.format(1)), "too-few-rivals"),
            (RIVALS.format(ONE_RIVAL.format(50)), "too-many-rivals"),
            (RIVALS.format("np.zeros((len(a), 5))"), "lead-not-cut"),
            (RIVALS.format("(a + b) / 2"), "wrong-shape"),
        ],
    },
}
