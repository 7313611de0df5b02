ALARMS = """
def false_alarm_rate(J, critical, studies):
    rng, alarms = {rng}, 0
    for _ in range(studies):
        d = rng.normal(size=J)
        alarms += {gap} > critical * {se}
    return alarms / studies
"""
COVERAGE = """
def accuracy_coverage(n, truth, studies):
    hits = {rng}.random((studies, n)) < truth
    measured = hits.mean(axis=1)
    half = {critical} * {sd} / n**0.5
    return np.mean((measured - half < truth) & (truth < measured + half))
"""


def alarms(rng="np.random.RandomState(3)", gap="abs(d.mean())", se="d.std(ddof=1) / J**0.5"):
    return ALARMS.format(rng=rng, gap=gap, se=se)


def coverage(rng="np.random.RandomState(3)", critical=1.96, sd="hits.std(axis=1)"):
    return COVERAGE.format(rng=rng, critical=critical, sd=sd)


ANSWERS = {
    "t_by_hand": {
        "right": [
            "gap, standard_error, t_statistic, is_significant = 3, 1.41, 3 / 1.41, False\n"
            "lower_end = 3 - 2.57 * 1.41"
        ],
        "wrong": [
            ("standard_error = np.std(six_differences) / 6**0.5", "divides-by-j"),
            ("standard_error = 3.46", "sd-not-se"),
            ("lower_end = 3 - 1.96 * 1.41", "normal-critical-value"),
            ("lower_end = 3 - 2.776 * 1.414", "wrong-df"),
            ("is_significant = True", "two-is-enough"),
        ],
    },
    "sets_needed": {
        "right": ["pilot_sd, sets_needed = 3.6, 144", "pilot_sd, sets_needed = 1.2 * 3, 12.0**2"],
        "wrong": [("pilot_sd = 0.4", "divided-again"), ("sets_needed = 36", "in-proportion")],
    },
    "reading_a_result": {
        "right": ["justified = 'd and b'"],
        "wrong": [
            ("justified = ['a', 'b']", "p-is-chance-of-null"),
            ("justified = 'bcd'", "interval-for-single-sets"),
            ("justified = 'b'", "interval-and-test"),
        ],
    },
    "simulate_false_alarms": {
        "right": [
            alarms(),
            "def false_alarm_rate(J, critical, studies):\n"
            "    d = stats.norm.rvs(size=(J, studies), random_state=8)\n"
            "    return np.mean(abs(stats.ttest_1samp(d, 0).statistic) >= critical)",
        ],
        "wrong": [
            (alarms(gap="d.mean()"), "one-sided"),
            (alarms(se="d.std() / J**0.5"), "divides-by-j"),
            (alarms(se="d.std(ddof=1)"), "sd-not-se"),
            (alarms(se="1 / J**0.5"), "true-sd-used"),
        ],
    },
    "simulate_coverage": {
        "right": [
            coverage(),
            coverage(rng="np.random.default_rng(5)", sd="hits.std(axis=1, ddof=1)"),
        ],
        "wrong": [
            (coverage(sd="(truth * (1 - truth)) ** 0.5"), "truth-in-the-se"),
            (coverage(critical=1), "one-standard-error"),
        ],
    },
    "real_discoveries": {
        "right": ["false_alarms, misses, share_false = 9, 8, 0.43"],
        "wrong": [
            ("false_alarms = 10", "all-ideas-null"),
            ("misses = 12", "found-not-missed"),
            ("share_false = 0.05", "alpha-is-share-false"),
        ],
    },
}
