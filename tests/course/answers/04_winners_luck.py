LOOPS = """
def nested_errors(x, y, degrees, outer_splits, inner_cv):
    for train, test in outer_splits:
        def inner(degree):
            rows = {rows}
            pairs = list(inner_cv.split(rows))
            return sum(squared_error(x, y, degree, {split}) for a, b in pairs) / len(pairs)
        def outer(degree):
            return squared_error(x, y, degree, train, test)
        yield {result}
"""
CURSE = """
def average_luck(truth, rows, n_searches):
    seen = np.random.default_rng(5).binomial(rows, truth, (n_searches, len(truth))) / rows
    return np.mean({})
"""
ROW_BY_ROW = """
def average_luck(truth, rows, n_searches):
    legacy, total = np.random.RandomState(1), 0
    for _ in range(n_searches):
        seen = (legacy.rand(rows, len(truth)) < truth).mean(axis=0)
        score, true = max(zip(seen, truth))
        total += score - true
    return round(total / n_searches, 3)
"""
AUDIT = """
scores = fl.evaluate({{"mean": nearest_mean, "k-NN": {}}}, X_new, y_new, folds=new_folds)
fair_gap, fair_verdict = scores["k-NN"].mean() - scores["mean"].mean(), "Undecided"
"""


def loops(rows="train", split="rows[a], rows[b]", result="outer(min(degrees, key=inner))"):
    return LOOPS.format(rows=rows, split=split, result=result)


def chance(formula):
    return f"def chance_of_winner(c, n, m): return {formula}"


ANSWERS = {
    "nested_by_hand": {
        "right": ["nested_score, overpromise = np.mean([64, 67, 68, 65]), 7.5"],
        "wrong": [
            ("nested_score = 73.5", "inner-score-reported"),
            ("nested_score = 71.5", "chosen-on-test"),
            ("nested_score = 69.25", "best-outer-mean"),
            ("nested_score = 0.66", "fraction"),
        ],
    },
    "inside_the_loops": {
        "right": ["inner_training_rows, fits = 360, 240 + 5"],
        "wrong": [
            ("inner_training_rows = 450", "inner-sees-all"),
            ("fits = 240", "no-refit"),
            ("fits = 49", "one-search"),
        ],
    },
    "promised_and_delivered": {
        "right": ["average_reported, average_true = 66, 0.75 * 64 + 0.25 * 60"],
        "wrong": [
            ("average_reported = 64", "luck-averages-out"),
            ("average_true = 64", "best-always-wins"),
            ("average_true = 62", "choice-is-random"),
            ("average_reported = 0.66", "fraction"),
        ],
    },
    "chance_of_winner": {
        "right": [chance("binom.sf(0, c, sum(binom.pmf(range(m, n + 1), n, 0.5)))")],
        "wrong": [
            (chance("1 - binom.cdf(m - 1, n, 0.5)"), "one-candidate"),
            (chance("1 - binom.cdf(m, n, 0.5) ** c"), "more-than"),
            (chance("c * (1 - binom.cdf(m - 1, n, 0.5))"), "chances-added"),
        ],
    },
    "best_seed": {
        "right": ["luck_ceiling, sound_remedies = 0.063, 'a, c and e'"],
        "wrong": [
            ("luck_ceiling = 0.025", "sigma-only"),
            ("luck_ceiling = 0.0724", "coin-variance"),
            ("sound_remedies = list('acde')", "error-bar-cures-bias"),
        ],
    },
    "simulate_curse": {
        "right": [CURSE.format("seen.max(1) - truth[seen.argmax(1)]"), ROW_BY_ROW],
        "wrong": [
            (CURSE.format("seen.max(1) - truth.max()"), "against-the-best"),
            (CURSE.format("seen.max(1) - truth.mean()"), "against-the-average"),
            (CURSE.format("seen.max(1)"), "score-not-luck"),
            (CURSE.format("seen[:, truth.argmax()] - truth.max()"), "no-selection"),
            (CURSE.format("rows * seen.max(1) - truth[seen.argmax(1)]"), "other"),
        ],
    },
    "audit_tuning": {
        "right": [AUDIT.format("knn_search")],
        "wrong": [
            (AUDIT.format("knn_search.fit(X_new, y_new).best_estimator_"), "winner-scored-again"),
            ("fair_verdict = 'better'", "sign-as-verdict"),
            ("fair_verdict = 'equivalent'", "undecided-as-equal"),
        ],
    },
    "nested_errors": {
        "right": [loops()],
        "wrong": [
            (loops(rows="np.arange(len(x))"), "chosen-on-all-rows"),
            (loops(split="a, b"), "positions-as-rows"),
            (loops(result="min(map(outer, degrees))"), "chosen-on-test"),
            (loops(result="min(map(inner, degrees))"), "inner-score-reported"),
            (loops(result="outer(max(degrees, key=inner))"), "largest-error"),
            (loops(result="outer(np.argmin([inner(d) for d in degrees]))"), "index-as-degree"),
        ],
    },
}
