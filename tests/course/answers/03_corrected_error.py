SIZES = "train, test = (sum(len(split[i]) for split in splits) for i in (0, 1))"
SEARCH = """
def repeats_needed(gap, s, k):
    for repeats in range(1, 10_000):
        if {size} > 2 * s * (1 / (repeats * k) + {q}) ** 0.5:
            return repeats
    return 0
"""

ANSWERS = {
    "corrected_steps": {
        "right": [
            "your_gap, your_s, your_naive_se, your_corrected_se = 4.25, 3.69, 1.3, 2.50\n"
            "your_decided = False"
        ],
        "wrong": [
            ("your_s = np.std(your_differences)", "divides-by-j"),
            ("your_corrected_se = 1.31", "naive-error"),
            ("your_corrected_se = 3.69 * (1 / 8 + 1 / 4) ** 0.5", "one-over-k"),
            ("your_decided = True", "naive-verdict"),
        ],
    },
    "hundred_splits": {
        "right": [
            "paper_naive_se, paper_corrected_se, paper_ratio = 0.002, 0.0070, 0.86",
            "paper_naive_se, paper_corrected_se, paper_ratio = 0.002, 0.007, 0.006 / 0.007",
        ],
        "wrong": [
            ("paper_corrected_se = 0.002", "naive-error"),
            ("paper_ratio = 3", "naive-verdict"),
        ],
    },
    "error_from_splits": {
        "right": [
            f"import statistics\ndef error_from_splits(d, splits):\n    {SIZES}\n"
            "    return (statistics.variance(d.tolist()) * (1 / len(d) + test / train)) ** 0.5"
        ],
        "wrong": [
            ("def error_from_splits(d, _): return d.std(ddof=1) / len(d) ** 0.5", "naive-error"),
            (
                f"def error_from_splits(d, splits):\n    {SIZES}\n"
                "    return d.std() * (1 / len(d) + test / train) ** 0.5",
                "divides-by-j",
            ),
            (
                f"def error_from_splits(d, splits):\n    {SIZES}\n"
                "    return fl.difference(0 * d, d, n_train=train, n_test=test).corrected_se",
                "banned-call",
            ),
        ],
    },
    "error_floor": {
        "right": ["factor_at_100, factor_floor, halves_the_error = 0.510, 1 / 2, ['B']"],
        "wrong": [
            ("factor_at_100 = 0.5", "other"),
            ("factor_floor = 0", "no-floor"),
            ("halves_the_error = 'b, d'", "repeats-cure-it"),
            ("halves_the_error = 'b and c'", "folds-cure-it"),
        ],
    },
    "splits_are_not_folds": {
        "right": ["colleague_fault, colleague_ratio = '(b)', 1.3"],
        "wrong": [
            ("colleague_fault = 'a'", "folds-for-splits"),
            ("colleague_ratio = 0.011 / 0.016 / (1 / 50 + 1 / 9) ** 0.5", "repeats-for-folds"),
            ("colleague_ratio = 1.47", "one-over-k"),
        ],
    },
    "repeats_needed": {
        "right": [SEARCH.format(size="abs(gap)", q="1 / (k - 1)")],
        "wrong": [
            (SEARCH.format(size="abs(gap)", q="0"), "naive-error"),
            (SEARCH.format(size="gap", q="1 / (k - 1)"), "dropped-sign"),
            (
                SEARCH.format(size="abs(gap)", q="1 / (k - 1)").replace("10_000", "100"),
                "gives-up-early",
            ),
        ],
    },
    "variance_ratio": {
        "right": ["def variance_ratio(J, rho): return (rho + (1 - rho) / J) / ((1 - rho) / J)"],
        "wrong": [
            ("def variance_ratio(J, rho): return (rho + (1 - rho) / J) * J", "s-estimates-sigma"),
            ("def variance_ratio(J, rho): return (1 - rho) / (J * rho + 1 - rho)", "upside-down"),
            ("def variance_ratio(J, rho): return 7.25", "other"),
        ],
    },
}
