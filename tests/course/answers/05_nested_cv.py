PAIRS = """
def procedure_score(p, r, n):
    return sum(
        binom.pmf(i, n, p) * binom.pmf(j, n, r) * ({})
        for i in range(n + 1) for j in range(n + 1)
    )
"""
BIAS = "from scipy.stats import sem\ndef bias_and_error(e, t): return [e.mean() - t.mean(), {}]"

ANSWERS = {
    "read_the_table": {
        "right": [
            "nested_score, flattery, training_size = 0.6725, 0.0925, 105.0",
            "nested_score, flattery, training_size = 0.673, 0.092, 105",
        ],
        "wrong": [
            ("nested_score = 0.765", "inner-best"),
            ("nested_score = 0.735", "chose-on-outer"),
            ("nested_score = 0.70", "one-winner"),
            ("nested_score, flattery, training_size = 0.6725, 0.0925, 140", "all-rows"),
        ],
    },
    "promises": {
        "right": ["promises, fewest_folds = 'E, a and c', 15"],
        "wrong": [
            ("promises = 'abce'", "best-candidate"),
            ("promises = 'acde'", "always-pessimistic"),
            ("promises, fewest_folds = 'ace', 14", "rounded-down"),
        ],
    },
    "bias_and_error": {
        "right": [BIAS.format("sem(t - e)")],
        "wrong": [
            (BIAS.format("np.hypot(sem(e), sem(t))"), "unpaired"),
            (BIAS.format("sem(e)"), "truth-taken-as-fixed"),
            (BIAS.format("np.std(e - t) / len(e) ** 0.5"), "population-sd"),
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
        ],
    },
    "power_law": {
        "right": ["alpha, limit, error_at_300 = 0.678, 0.0967, 0.160"],
        "wrong": [
            ("alpha = np.log2(0.31 / 0.23)", "no-limit"),
            ("alpha = np.log(1.6)", "natural-log"),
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
