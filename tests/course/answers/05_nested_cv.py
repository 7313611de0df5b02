PAIRS = """
def procedure_score(p, r, n):
    return sum(
        binom.pmf(i, n, p) * binom.pmf(j, n, r) * ({})
        for i in range(n + 1) for j in range(n + 1)
    )
"""
BIAS = "from scipy.stats import sem\ndef bias_and_error(e, t): return [e.mean() - t.mean(), {}]"
RIDGE = """
scores = fl.evaluate(
    {{"ridge": {}}}, X_new, y_new, folds=new_folds, scoring="neg_mean_squared_error"
)
ridge_mse, rows_trained_on, supported = round(-scores["ridge"].mean(), 1), 60, "B"
"""
NESTED = """
def mean_nested_score(p, r, k, size, n_sets):
    rng, found = {}, []
    for _ in range(n_sets):
        table = rng.binomial(size, [p, r], size=(k, 2)).tolist()
        total = [sum(column) for column in zip(*table)]
        for test in table:
            train = [total[0] - test[0], total[1] - test[1]]
            found.append({} / size)
    return np.mean(found)
"""


def nested(hits, generator="np.random.default_rng(3)"):
    return NESTED.format(generator, hits)


ANSWERS = {
    "read_the_table": {
        "right": ["chance_of_zero, mean_nested, mean_flat = 2 * (0.2 + 0.05 + 0.04), 0.42, 0.71"],
        "wrong": [
            ("chance_of_zero = 0.42", "labels-agree"),
            ("chance_of_zero = 0.29", "one-order"),
            ("chance_of_zero = 6 / 9", "equal-shares"),
            ("chance_of_zero, mean_nested = 0.58, 0.5", "best-candidate"),
            ("chance_of_zero, mean_nested, mean_flat = 0.58, 0.42, 0.613", "mean-candidate"),
        ],
    },
    "promises": {
        "right": ["promises, fewest_folds = 'E, a and c', 15"],
        "wrong": [
            ("promises = 'abce'", "best-candidate"),
            ("promises = 'acde'", "always-pessimistic"),
            ("promises, fewest_folds = 'ace', 14", "rounded-down"),
            ("promises, fewest_folds = 'ace', 14.29", "not-whole"),
        ],
    },
    "bias_and_error": {
        "right": [BIAS.format("sem(t - e)")],
        "wrong": [
            (BIAS.format("np.hypot(sem(e), sem(t))"), "unpaired"),
            (BIAS.format("sem(e)"), "truth-taken-as-fixed"),
            (BIAS.format("np.std(e - t) / len(e) ** 0.5"), "population-sd"),
            (
                BIAS.format("sem(e - t)").replace("[e.mean() - t.mean()", "[abs((e - t).mean())"),
                "size-only",
            ),
            (BIAS.format("Estimate.of_mean(e - t).mc_error"), "banned-call"),
        ],
    },
    "steadied_winner": {
        "right": [
            "def nested_error(a, b): return np.mean([o[np.argmin(i)] for i, o in zip(a, b)])"
        ],
        "wrong": [
            ("def nested_error(a, b): return b[:, a.sum(0).argmin()].mean()", "pooled-choice"),
            ("def nested_error(a, b): return b.min(1).mean()", "chose-on-outer"),
            ("def nested_error(a, b): return a.min(1).mean()", "inner-best"),
            ("def nested_error(a, b): return b[:, a.argmin(1)].mean()", "every-split-every-winner"),
        ],
    },
    "tuned_ridge": {
        "right": [RIDGE.format("ridge_search")],
        "wrong": [
            ("ridge_mse = -ridge_search.fit(X_new, y_new).best_score_", "flat-score"),
            (RIDGE.format("ridge_search.fit(X_new, y_new).best_estimator_"), "winner-scored-again"),
            (RIDGE.format("plain_line"), "baseline-score"),
            ("rows_trained_on = 75", "all-rows"),
            ("supported = 'c'", "any-size"),
        ],
    },
    "simulate_nested": {
        "right": [
            nested("test[train[1] > train[0]]"),
            nested("test[train.index(max(train))]", "np.random.RandomState(8)"),
        ],
        "wrong": [
            (nested("test[total[1] > total[0]]"), "flat-score"),
            (nested("max(train) / (k - 1)"), "inner-best"),
            (nested("max(test)"), "chose-on-outer"),
            (nested("sum(test) / 2"), "other"),
        ],
    },
    "power_law": {
        "right": [
            "alpha, limit, error_at_300 = 0.678, 0.0967, 0.160",
            "alpha, limit, error_at_300 = 0.68, 0.096, 0.16",
        ],
        "wrong": [
            ("alpha = np.log2(0.31 / 0.23)", "no-limit"),
            ("alpha = np.log(1.6)", "natural-log"),
            ("alpha = 0.625", "ratio-not-exponent"),
            ("alpha, limit = 0.678, 0.13", "one-more-drop"),
            ("alpha, limit, error_at_300 = 0.678, 0.0967, 0.137", "scaled-the-limit"),
            ("alpha, limit, error_at_300 = 0.678, 0.0967, 0.13", "straight-line"),
        ],
    },
    "procedure_score": {
        "right": [PAIRS.format("p if i >= j else r")],
        "wrong": [
            ("def procedure_score(p, r, n): return max(p, r)", "best-candidate"),
            (PAIRS.format("max(i, j) / n"), "flat-score"),
            (PAIRS.format("p if i > j else r"), "ties-to-second"),
        ],
    },
}
