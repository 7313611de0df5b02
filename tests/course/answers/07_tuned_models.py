BONFERRONI = "by_bonferroni = [0.105, 0.01, 1, 0.055, 0.09]\n"
HOLM = BONFERRONI + "by_holm = [0.054, 0.01, 0.3, 0.044, 0.054]\n"
REPAIR = """
def repaired_p(t, K, repeats):
    J = K * repeats
    return {}
"""
WALK = """
def holm_adjusted(p):
    order = np.argsort(p)
    products = p[order] * np.arange(len(p), 0, -1)
    rising = np.maximum.accumulate(products)
    return {}
"""
FINISH = """
def finish(search, X, y, outer):
    run = cross_validate(search, X, y, cv=outer, return_estimator=True)
    scores = run["test_score"]
    search.fit(X, y)
    return {}
"""
REPORT = """
svm_mean, svm_sd, svm_interval = 0.813, 0.0298, (0.773, 0.853)
rival_gaps, forest_gap_interval = (0.05, 0.024), (-0.004, 0.052)
rival_p_holm, forest_verdict = (0.0146, 0.088), "Undecided"
"""
CONTEST = """
found = fl.evaluate(contestants, contest.X, contest.y, folds=contest_folds)
top_scorer = found.to_frame().mean().idxmax()
p_against_1nn = round(fl.compare(found)["1-NN", top_scorer].p_adjusted, 3)
shown_worse = "one feature"
"""

ANSWERS = {
    "holm_by_hand": {
        "right": [HOLM + "n_decided = 2"],
        "wrong": [
            ("by_bonferroni = [0.105, 0.01, 1.5, 0.055, 0.09]", "no-cap"),
            (BONFERRONI + "by_holm = [0.042, 0.01, 0.3, 0.044, 0.054]", "no-running-maximum"),
            (BONFERRONI + "by_holm = [0.01, 0.044, 0.054, 0.054, 0.3]", "left-sorted"),
            (HOLM + "n_decided = 4", "unadjusted"),
        ],
    },
    "sd_is_no_interval": {
        "right": [
            "abstract_fault, abstract_interval = 'C', (80.4, 89.0)",
            "abstract_fault, abstract_interval = 'c', (80.5, 88.9)",
        ],
        "wrong": [
            ("abstract_fault = 'a'", "thinks-naive"),
            ("abstract_fault, abstract_interval = 'c', (80, 89)", "other"),
            ("abstract_fault, abstract_interval = 'c', (82.4, 87.0)", "one-sd"),
            ("abstract_fault, abstract_interval = 'c', (81.6, 87.8)", "normal-quantile"),
            ("abstract_fault, abstract_interval = 'c', (81.8, 87.6)", "naive-interval"),
            ("abstract_fault, abstract_interval = 'c', (81.7, 87.7)", "normal-quantile"),
            ("abstract_fault, abstract_interval = 'c', (82.8, 86.6)", "divided-again"),
        ],
    },
    "repair_plain_t": {
        "right": [REPAIR.format("fl.Difference(t / J**0.5, 1, J, 1 / (K - 1)).p_value")],
        "wrong": [
            (REPAIR.format("2 * stats.t.sf(abs(t), J - 1)"), "plain-t"),
            (
                REPAIR.format("2 * stats.t.sf(abs(t) / (1 / J + 1 / (K - 1)) ** 0.5, J - 1)"),
                "naive-error-kept",
            ),
            (REPAIR.format("2 * stats.t.sf(abs(t) / (1 + J / (K - 1)), J - 1)"), "no-root"),
            (REPAIR.format("stats.t.sf(abs(t) / (1 + J / (K - 1)) ** 0.5, J - 1)"), "one-sided"),
            (REPAIR.format("2 * stats.t.sf(t / (1 + J / (K - 1)) ** 0.5, J - 1)"), "sign-kept"),
        ],
    },
    "holm_from_scratch": {
        "right": [WALK.format("list(rising.clip(max=1)[np.argsort(order)])")],
        "wrong": [
            (WALK.format("(p * len(p)).clip(max=1)"), "bonferroni"),
            (WALK.format("products.clip(max=1)[np.argsort(order)]"), "no-running-maximum"),
            (WALK.format("rising.clip(max=1)"), "left-sorted"),
            (WALK.format("rising[np.argsort(order)]"), "no-cap"),
            (WALK.format("rising.clip(max=1)[order]"), "sorted-twice"),
            (WALK.format("fl.holm(p)"), "banned-call"),
        ],
    },
    "size_of_the_family": {
        "right": ["family_size, honest_p = 28, 0.087"],
        "wrong": [
            ("family_size = 7", "winner-as-baseline"),
            ("family_size = 56", "pairs-twice"),
            ("family_size, honest_p = 28, 0.0833", "assumes-independence"),
            ("family_size, honest_p = 28, 0.05 / 28", "level-not-p"),
        ],
    },
    "report_and_ship": {
        "right": [
            FINISH.format("scores.mean(), search.best_estimator_"),
            "def finish(search, X, y, outer):\n"
            "    scores = fl.evaluate({'it': search}, X, y, folds=outer, n_jobs=1)\n"
            "    return scores['it'].mean(), scores.refit('it')",
        ],
        "wrong": [
            (FINISH.format("scores.mean(), run['estimator'][scores.argmax()]"), "ships-best-split"),
            (FINISH.format("search.best_score_, search"), "reports-inner-best"),
            (
                "def finish(search, X, y, outer):\n"
                "    tuned = search.fit(X, y).best_estimator_\n"
                "    return cross_validate(tuned, X, y, cv=outer)['test_score'].mean(), tuned",
                "tuned-before-scoring",
            ),
            (
                FINISH.format(
                    "scores.mean(), run['estimator'][scores.argmax()].best_estimator_.fit(X, y)"
                ),
                "ships-outer-setting",
            ),
            (
                "from statistics import mode"
                + FINISH.format(
                    "scores.mean(), search.estimator.set_params("
                    "alpha=mode(fit.best_params_['alpha'] for fit in run['estimator'])).fit(X, y)"
                ),
                "ships-outer-setting",
            ),
        ],
    },
    "beaten_by_the_winner": {
        "right": [CONTEST],
        "wrong": [
            (CONTEST.replace("p_adjusted", "difference.p_value"), "unadjusted"),
            (CONTEST.replace("(found)", "(found, baseline=top_scorer)"), "winner-as-baseline"),
            (CONTEST + "shown_worse = ['1-NN', 'one feature']", "unadjusted"),
            (CONTEST + "shown_worse = ['1-NN', 'one feature', 'tuned k-NN']", "lead-is-verdict"),
        ],
    },
    "report_numbers": {
        "right": [REPORT],
        "wrong": [
            (REPORT + "svm_sd = 0.0283", "divides-by-j"),
            (REPORT + "svm_interval = 0.792, 0.834", "naive-interval"),
            (REPORT + "svm_interval = 0.7777, 0.8483", "two-errors"),
            (REPORT + "rival_p_holm = 0.0073, 0.088", "unadjusted"),
            (REPORT + "rival_p_holm = 0.00023, 0.0059", "plain-t"),
            (REPORT + "forest_verdict = 'better'", "lead-is-verdict"),
        ],
    },
}
