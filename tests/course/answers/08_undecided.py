PAPER = "turn_se, turn_interval, turn_detectable = 0.775, (-2.09, 0.692), 2.39\n"
VERDICT = """
def verdict_of(gap, se, df, margin):
    low, high = stats.t.interval({level}, df, gap, se)
    if {inside}:
        return "Equivalent"
    if abs(gap / se) > 2 and 2 * stats.t.sf(abs(gap / se), df) < 0.05:
        return "worse" if gap < 0 else "better"
    return "{otherwise}"
"""
BOTH_ENDS = "-margin < low and high < margin"
FULL_VERDICT = VERDICT.format(level=0.9, inside=BOTH_ENDS, otherwise="undecided")
CROSS_TABLE = """
def mcnemar_p(truth, a, b):
    counts = pd.crosstab(a == truth, b == truth)
    one, other = counts.loc[True, False], counts.loc[False, True]
    return stats.binomtest(one, one + other).pvalue if one + other else 1
"""
MCNEMAR = """
def mcnemar_p(truth, a, b):
    one, other = sum((a == truth) > (b == truth)), sum((a == truth) < (b == truth))
    return {}
"""
LUCKIEST = """
def luckiest_p(gaps):
    error = np.sqrt(np.mean([np.var(pair, ddof={ddof}) for pair in gaps]))
    return min(2 * stats.t.sf(abs(gap) / error, {df}) for gap in {tried})
"""
CHANCE = """
def chance_of_equivalent(gap, se, margin):
    above, below = (margin - gap) / se - {z}, (margin + gap) / se - {z}
    return max({floor}, stats.norm.cdf(above) + stats.norm.cdf(below) - 1)
"""
SENSORS = """
found = fl.evaluate(sensor_models, readings.X, readings.y)
row = fl.compare(found, "all", margin=sensor_margin)["without c"]
interval_without_c = np.round(row.difference.confidence_interval(0.9), 4)
safe_to_remove, needs_more_rows = "d", ["C"]
"""
POWER = """
def simulated_power(true_gap, sigma, rho, k, repeats, n_studies):
    J = k * repeats
    covariance = sigma**2 * (rho + (1 - rho) * np.eye(J))
    d = np.random.RandomState(5).multivariate_normal([true_gap] * J, covariance, n_studies)
    t = d.mean(axis=1) / d.std(axis=1, ddof=1) / np.sqrt(1 / J + 1 / (k - 1))
    return np.mean(abs(t) > stats.t.ppf(0.975, J - 1))
"""
POWER_IN_A_LOOP = """
def simulated_power(true_gap, sigma, rho, k, repeats, n_studies):
    rng, J, found = np.random.default_rng(7), k * repeats, 0
    for _ in range(n_studies):
        d = true_gap + sigma * (rho**0.5 * rng.normal() + (1 - rho) ** 0.5 * rng.normal(size=J))
        found += fl.Difference(d.mean(), d.std(ddof=1), J, 1 / (k - 1)).decided
    return found / n_studies
"""

ANSWERS = {
    "margin_by_hand": {
        "right": [
            PAPER + "turn_verdict = 'undecided'",
            "turn_se, turn_interval, turn_detectable = 0.77, (-2.08, 0.68), 2.37\n"
            "turn_verdict = 'undecided'",
        ],
        "wrong": [
            ("turn_se = 0.346", "naive-error"),
            ("turn_se = 0.693", "k-for-k-minus-one"),
            (PAPER + "turn_interval = -2.40, 1.005", "wrong-level"),
            (PAPER + "turn_verdict = 'equivalent'", "gap-inside-margin"),
        ],
    },
    "rows_for_a_gap": {
        "right": [
            "pilot_detectable, rows_needed = 0.035, 9800",
            "pilot_detectable, rows_needed = 0.03504, 10_000",
            "pilot_detectable, rows_needed = 2.9 * 0.012, 9688",
            "pilot_detectable, rows_needed = 0.036, 10_368",
        ],
        "wrong": [
            ("pilot_detectable = 0.024", "half-power"),
            ("pilot_detectable, rows_needed = 0.035, 2800", "linear-in-rows"),
            ("pilot_detectable, rows_needed = 0.035, 1152", "error-as-target"),
        ],
    },
    "no_loss_claimed": {
        "right": ["memo_faults, chance_of_real_loss = ['c', 'a'], 0.59"],
        "wrong": [
            ("memo_faults = 'a'", "trusts-late-margin"),
            ("memo_faults = 'abc'", "wrong-level"),
            ("memo_faults, chance_of_real_loss = 'ac', 0.022", "trusts-late-margin"),
            ("memo_faults, chance_of_real_loss = 'ac', 0.791", "any-loss"),
            ("memo_faults, chance_of_real_loss = 'ac', 0.408", "other-tail"),
        ],
    },
    "four_verdicts": {
        "right": [FULL_VERDICT],
        "wrong": [
            (FULL_VERDICT.replace("< 0.05", "< 1"), "two-errors-only"),
            (FULL_VERDICT.replace("> 2 and", "> 0 and"), "t-test-only"),
            (FULL_VERDICT.replace("t.interval(0.9, df,", "norm.interval(0.9,"), "normal-quantile"),
            (VERDICT.format(level=0.95, inside=BOTH_ENDS, otherwise="undecided"), "wrong-level"),
            (VERDICT.format(level=0.9, inside="high < margin", otherwise="undecided"), "one-end"),
            (
                VERDICT.format(level=0.9, inside="abs(gap) < margin", otherwise="undecided"),
                "gap-inside-margin",
            ),
            (
                VERDICT.format(level=0.9, inside=BOTH_ENDS, otherwise="equivalent"),
                "absence-of-evidence",
            ),
        ],
    },
    "sensor_to_remove": {
        "right": [SENSORS],
        "wrong": [
            (SENSORS.replace("(0.9)", "()"), "wrong-level"),
            (SENSORS + "safe_to_remove = 'c and d'", "absence-of-evidence"),
            (SENSORS + "needs_more_rows = 'cd'", "no-margin"),
        ],
    },
    "simulate_power": {
        "right": [POWER, POWER_IN_A_LOOP],
        "wrong": [
            (POWER.replace(" + 1 / (k - 1)", ""), "naive-error"),
            (
                POWER.replace("(rho + (1 - rho) * np.eye(J))", "np.eye(J)"),
                "independent-differences",
            ),
            (POWER.replace("stats.t.ppf(0.975, J - 1)", "1.96"), "normal-quantile"),
            (POWER.replace("stats.t.ppf(0.975, J - 1)", "2"), "normal-quantile"),
            (POWER.replace("0.975", "0.95"), "one-sided"),
            (POWER.replace("abs(t)", "t"), "sign-kept"),
            (POWER.replace(" > ", " < "), "miss-rate"),
        ],
    },
    "mcnemar_exact": {
        "right": [MCNEMAR.format("stats.binomtest(one, one + other).pvalue if one + other else 1")],
        "wrong": [
            (CROSS_TABLE, "error"),
            (MCNEMAR.format("stats.binom.cdf(min(one, other), one + other, 0.5)"), "one-sided"),
            (MCNEMAR.format("2 * stats.binom.cdf(min(one, other), one + other, 0.5)"), "no-cap"),
            (
                MCNEMAR.format("stats.binomtest(min(one, other), sum(a != b)).pvalue"),
                "any-disagreement",
            ),
        ],
    },
    "first_split_luck": {
        "right": [LUCKIEST.format(ddof=1, df=5, tried="gaps.flat")],
        "wrong": [
            (LUCKIEST.format(ddof=0, df=5, tried="gaps.flat"), "divides-by-two"),
            (LUCKIEST.format(ddof=1, df=5, tried="gaps[:, 0]"), "folds-not-swapped"),
            (LUCKIEST.format(ddof=1, df=9, tried="gaps.flat"), "nine-df"),
            (LUCKIEST.format(ddof=1, df=5, tried="[gaps.max()]"), "sign-kept"),
        ],
    },
    "equivalence_power": {
        "right": [CHANCE.format(z=z, floor=0) for z in (1.645, 1.64, 1.65)],
        "wrong": [
            (CHANCE.format(z=1.96, floor=0), "wrong-level"),
            (CHANCE.format(z=0, floor=0), "gap-inside-margin"),
            (CHANCE.format(z=1.645, floor=-1), "negative-chance"),
        ],
    },
}
