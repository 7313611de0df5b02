SIX = "sd_of_six, naive_half_width, corrected_half_width, variance_ratio = "
HIDDEN = """
import pandas as pd
def hidden_variance(y, p):
    by_class = pd.Series(y == p).groupby(y)
    return {}
"""
COVERAGE = """
def naive_coverage(J, r):
    return 1 - 2 * stats.t.sf(stats.t.isf(0.025, J - 1) * ({}), J - 1)
"""
TARGET = """
def judge_target(model, X, y, target):
    scores = fl.evaluate({{"m": model}}, X, y)
    low, high = {}
    return [round(low, 3), round(high, 3), {}]
"""
BOTH_ENDS = "'open' if low <= target <= high else 'Met' if target < low else 'Missed'"
SIMULATION = """
def simulated_coverage(k, repeats, rho, n_sets):
    rng, J, covered = np.random.RandomState(3), k * repeats, 0
    critical = stats.t.ppf(0.975, J - 1)
    for _ in range(n_sets):
        scores = rho**0.5 * rng.randn() + (1 - rho)**0.5 * rng.randn(J)
        covered += abs(scores.mean()) < critical * scores.std(ddof=1) * (1 / J + 1 / (k - 1)) ** 0.5
    return covered / n_sets
"""
WITH_FAIRLIB = """
def simulated_coverage(k, repeats, rho, n_sets):
    J = k * repeats
    covariance = rho + (1 - rho) * np.eye(J)
    teams = np.random.default_rng(11).multivariate_normal(np.zeros(J), covariance, n_sets)
    low, high = np.array([fl.stats.corrected_t_interval(team, k=k) for team in teams]).T
    return np.mean((low < 0) & (high > 0))
"""

ANSWERS = {
    "six_scores": {
        "right": [
            SIX + "0.0277, 0.0291, 0.0581, 4",
            SIX + "0.028, 0.0294, 0.0588, 4",
            SIX + "0.028, 0.029, 0.059, 4.14",
        ],
        "wrong": [
            ("sd_of_six = np.std(six_scores)", "population-sd"),
            (SIX + "0.0277, 0.0291, 0.0431, 4", "splits-for-folds"),
            (SIX + "0.0277, 0.0291, 0.0336, 4", "divided-again"),
            (SIX + "0.0277, 0.0291, 0.0581, 2", "ratio-of-widths"),
        ],
    },
    "rows_needed": {
        "right": [
            "rows_needed, best_half_width = 1800, 0.0285",
            "rows_needed, best_half_width = 1803, 0.028",
        ],
        "wrong": [
            ("rows_needed = 470", "one-error"),
            ("rows_needed = 1795", "other"),
            ("rows_needed = 1878", "two-errors"),
            ("rows_needed, best_half_width = 1803, 0.00637", "repeats-as-rows"),
        ],
    },
    "what_repeats_buy": {
        "right": ["endless_sd, repeats_needed = 0.0277, 8"],
        "wrong": [
            ("endless_sd = 0.024", "added-sds"),
            ("endless_sd = 0.000768", "variance-not-sd"),
            ("endless_sd, repeats_needed = 0.0277, 7", "rounded-down"),
            ("endless_sd, repeats_needed = 0.028, 10", "rounded-early"),
        ],
    },
    "repeat_means": {
        "right": [
            "from fairlib.stats import corrected_t_interval\ncause = 'B'\n"
            "honest_half_width = corrected_t_interval(np.ravel(by_repeat), k=4).half_width",
            "cause, honest_half_width = 'b', 0.069",
            "cause, honest_half_width = 'b', 0.0697",
        ],
        "wrong": [
            ("cause = 'a'", "inner-folds"),
            (
                "cause, honest_half_width = 'b', 2.201 * stats.sem(np.ravel(by_repeat))",
                "naive",
            ),
            (
                "cause = 'b'\n"
                "honest_half_width = 1.96 * np.std(by_repeat, ddof=1) * (1 / 12 + 1 / 3) ** 0.5",
                "normal-multiplier",
            ),
            ("cause, honest_half_width = 'b', 0.0618", "normal-multiplier"),
            ("cause, honest_half_width = 'b', 0.0621", "test-share"),
            ("cause, honest_half_width = 'b', 0.062", "normal-multiplier-or-test-share"),
            ("cause, honest_half_width = 'b', 0.0101", "repeat-means"),
        ],
    },
    "hidden_variance": {
        "right": [HIDDEN.format("by_class.transform('mean').var(ddof=0) / len(y)")],
        "wrong": [
            (HIDDEN.format("by_class.transform('mean').var(ddof=0)"), "per-row"),
            (HIDDEN.format("by_class.mean().var(ddof=0) / len(y)"), "unweighted"),
            (
                HIDDEN.format("by_class.var(ddof=0) @ by_class.size() / len(y) ** 2"),
                "within-classes",
            ),
            (
                HIDDEN.format("fl.stats.class_share_variance(by_class.mean(), by_class.size())"),
                "banned-call",
            ),
        ],
    },
    "naive_coverage": {
        "right": [COVERAGE.format("((1 - r) / (1 + (J - 1) * r)) ** 0.5")],
        "wrong": [
            (COVERAGE.format("(1 - r) / (1 + (J - 1) * r)"), "no-root"),
            (COVERAGE.format("(1 + (J - 1) * r) ** -0.5"), "s-taken-as-sigma"),
            (
                COVERAGE.format("((1 - r) / (1 + (J - 1) * r)) ** 0.5").replace(
                    "stats.t.isf(0.025, J - 1)", "1.96"
                ),
                "normal-multiplier",
            ),
        ],
    },
    "judge_target": {
        "right": [TARGET.format("scores.interval('m')", BOTH_ENDS)],
        "wrong": [
            (TARGET.format("fl.stats.naive_interval(scores['m'])", BOTH_ENDS), "naive"),
            (
                TARGET.format("fl.stats.corrected_t_interval(scores['m'], k=5)", BOTH_ENDS),
                "no-class-shares",
            ),
            (
                TARGET.format(
                    "scores.interval('m')", "'met' if scores['m'].mean() > target else 'missed'"
                ),
                "mean-decides",
            ),
        ],
    },
    "simulated_coverage": {
        "right": [SIMULATION, WITH_FAIRLIB],
        "wrong": [
            (SIMULATION.replace(" + 1 / (k - 1)", ""), "naive"),
            (SIMULATION.replace("randn()", "randn(J)"), "no-shared-luck"),
            (SIMULATION.replace("**0.5 * rng", " * rng"), "variances-as-weights"),
            (SIMULATION.replace("stats.t.ppf(0.975, J - 1)", "1.96"), "normal-multiplier"),
            (SIMULATION.replace("covered / n_sets", "100 * covered / n_sets"), "not-a-share"),
        ],
    },
}
