SIZES = "train, test = (sum(len(split[i]) for split in splits) for i in (0, 1))"
SEARCH = """
def repeats_needed(gap, s, k):
    for repeats in range(1, 10_000):
        if {size} > 2 * s * (1 / (repeats * k) + {q}) ** 0.5:
            return repeats
    return 0
"""
SIMULATION = """
def false_alarm_rates(n, k, repeats, accuracy, n_sets):
    rng = np.random.RandomState(7)
    draw = lambda: rng.binomial(1, accuracy, n) - rng.binomial(1, accuracy, n)
    naive = corrected = 0
    for _ in range(n_sets):
        rows = draw()
        d = np.ravel([rng.permutation(rows).reshape(k, -1).mean(axis=1) for _ in range(repeats)])
        size, s = abs(d.mean()), d.std(ddof=1)
        naive += size > 2 * s / len(d) ** 0.5
        corrected += size > 2 * s * (1 / len(d) + 1 / (k - 1)) ** 0.5
    return naive / n_sets, corrected / n_sets
"""
WITH_FAIRLIB = """
def false_alarm_rates(n, k, repeats, accuracy, n_sets):
    alarms = []
    for seed in range(n_sets):
        a, b = np.random.default_rng([seed, 5]).random((2, n)) < accuracy
        tests = np.array([test for _, test in fl.shuffled_folds(n, k, repeats, seed)])
        found = fl.difference(a[tests].mean(axis=1), b[tests].mean(axis=1), k=k)
        alarms.append([abs(found.naive_t) > 2, abs(found.t) > 2])
    return np.mean(alarms, axis=0)
"""
DIGITS = "neighbour_gap, neighbour_verdict, stump_verdict, report_sentence = "


def search_with(critical):
    search = SEARCH.format(size="abs(gap)", q="1 / (k - 1)").replace("10_000", "500")
    return search.replace("> 2 *", f"> {critical} *")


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
            (search_with("stats.t.ppf(0.975, repeats * k - 1)"), "t-test-for-two"),
            (search_with("1.96"), "normal-for-two"),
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
    "threes_and_eights": {
        "right": [DIGITS + "-0.0084, 'Undecided', 'worse', 'D'"],
        "wrong": [
            ("neighbour_gap = 0.0084", "baseline-minus-rival"),
            (DIGITS + "-0.0084, 'worse', 'worse', 'a'", "naive-verdict"),
            (DIGITS + "-0.0084, 'undecided', 'worse', 'c'", "undecided-as-equal"),
        ],
    },
    "false_alarm_rates": {
        "right": [SIMULATION, WITH_FAIRLIB],
        "wrong": [
            (
                SIMULATION.replace("permutation(rows)", "permutation(draw())"),
                "fresh-rows-each-repeat",
            ),
            (SIMULATION.replace("abs(d.mean())", "d.mean()"), "one-sided"),
            (SIMULATION.replace("(k - 1)", "(len(d) - 1)"), "splits-for-folds"),
            (SIMULATION.replace(" / n_sets", ""), "not-a-share"),
            ("def false_alarm_rates(*design): return 0.06, 0.5", "swapped"),
        ],
    },
}
