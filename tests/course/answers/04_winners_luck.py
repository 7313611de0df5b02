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
