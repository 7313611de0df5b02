SPLIT = "def honest_split(d, a, b, w): return np.where({})[0], np.where((d >= a) & (d {} b))[0]"
WORTH = "design_effect, rows_worth, se_of_mean, endless_worth = "
FRAUD = "detector_accuracy, never_accuracy, detector_balanced = "
DEMAND = "demand_faults, demand_t, demand_p = "
CLINIC = """
scores = fl.evaluate(clinic_models, measurements, diagnosis, {folds})
row = fl.compare(scores, baseline="nearest mean")["1-NN"]
clinic_gap, clinic_verdict = row.difference.gap, row.verdict
"""
ALARMS = """
from scipy.stats import ttest_rel

def row_fold_alarms(n_subjects, rows_each, n_sets):
    rng = np.random.RandomState(7)
    y = np.repeat([0, 1], n_subjects * rows_each // 2)
    groups = np.arange(len(y)) // rows_each
    alarms = []
    for seed in range(n_sets):
        X = rng.randn(n_subjects, 2).repeat(rows_each, axis=0) + row_noise * rng.randn(len(y), 2)
        folds = fl.shuffled_folds(y, 5, 2, seed)
        a, b = (sim.quick_scores(model, sim.Sample(X, y), folds) for model in rivals)
        alarms.append(fl.difference(a, b, k=5).decided)
    return np.mean(alarms)
"""

ANSWERS = {
    "recordings_worth": {
        "right": [WORTH + "7.6, 75.8, 0.0345, 82"],
        "wrong": [
            (WORTH + "7.6, 75.8, 0.0345, np.inf", "no-ceiling"),
            ("design_effect = 8.04", "own-row-counted"),
            (WORTH + "7.6, 75.8, 0.0125, 82", "groups-ignored"),
            (WORTH + "7.6, 75.8, 0.0345, 36", "one-row-each"),
        ],
    },
    "fraud_metrics": {
        "right": [FRAUD + "0.939, 0.975, 0.798"],
        "wrong": [
            (FRAUD + "0.939, 0.975, 0.443", "precision-averaged"),
            ("detector_accuracy = 39 / 165", "precision"),
            ("detector_accuracy = 0.9475", "misses-forgotten"),
            (FRAUD + "0.939, 0.975, 0.65", "one-recall"),
        ],
    },
    "leaked_share": {
        "right": [
            "def leaked_share(g, splits):\n"
            "    hits = [g[row] in set(g[a]) for a, b in splits for row in b]\n"
            "    return sum(hits) / len(hits)"
        ],
        "wrong": [
            (
                "def leaked_share(g, s):\n"
                "    return np.hstack([np.isin(g[b], np.delete(g, b)) for a, b in s]).mean()",
                "unused-rows-trained-on",
            ),
            (
                "def leaked_share(g, s):\n"
                "    return sum(np.isin(g[b], g[a]).sum() for a, b in s) / len(g)",
                "table-size",
            ),
            (
                "def leaked_share(g, s): return np.mean([np.isin(b, a).mean() for a, b in s])",
                "rows-not-groups",
            ),
            (
                "def leaked_share(g, s):\n"
                "    return np.mean([np.isin(g[b], g[a]).mean() for a, b in s])",
                "mean-of-splits",
            ),
        ],
    },
    "late_labels": {
        "right": [
            SPLIT.format("d < a - w", "<=").replace("[0]", ""),
            "def honest_split(d, a, b, w):\n"
            "    rows = sorted(range(len(d)), key=lambda i: d[i])\n"
            "    return [i for i in rows if d[i] < a - w], [i for i in rows if a <= d[i] <= b]",
            "def honest_split(d, a, b, w): return d <= a - w - 1, (a <= d) & (d <= b)",
        ],
        "wrong": [
            (SPLIT.format("d < a", "<="), "no-wait"),
            (SPLIT.format("d <= a - w", "<="), "one-day-early"),
            (SPLIT.format("d < a - w", "<"), "last-day-dropped"),
        ],
    },
    "demand_fault": {
        "right": [
            DEMAND + "'bd', 2.4, 0.074",
            DEMAND + "'bd', 2.45, 0.0704",
            DEMAND + "'d and b', 2.44, 0.071",
        ],
        "wrong": [
            ("demand_faults = 'bcd'", "inner-leak"),
            (DEMAND + "'bd', 1.63, 0.18", "k-fold-correction"),
            (DEMAND + "'bd', 2.44, 0.0355", "one-sided"),
        ],
    },
    "new_patients": {
        "right": [CLINIC.format(folds="folds=fl.group_folds(patient_id, repeats=2, seed=3)")],
        "wrong": [
            (CLINIC.format(folds=""), "row-folds"),
            ("clinic_gap, clinic_verdict = -0.13, 'undecided'", "groups-never-decide"),
        ],
    },
    "simulate_row_folds": {
        "right": [
            ALARMS.replace("5, 2, seed", "5, 2").replace(
                "np.mean(alarms)", "round(np.mean(alarms), 2)"
            )
        ],
        "wrong": [
            (ALARMS.replace("shuffled_folds(y", "group_folds(groups"), "no-shared-subjects"),
            (
                ALARMS.replace("fl.difference(a, b, k=5).decided", "ttest_rel(a, b)[1] < 0.05"),
                "naive-test",
            ),
            (ALARMS.replace("append(", "append(not "), "undecided-counted"),
            (ALARMS.replace("np.mean(", "sum("), "not-a-share"),
        ],
    },
    "joint_groups": {
        "right": [
            "def joint_groups(p, s):\n"
            "    near = (p[:, None] == p) | (s[:, None] == s)\n"
            "    for _ in range(8):\n"
            "        near = near @ near\n"
            "    return [100 + int(row.argmax()) for row in near]"
        ],
        "wrong": [
            ("def joint_groups(p, s): return p * 1000 + s", "both-divided"),
            ("def joint_groups(p, s): return p", "chain-broken"),
            ("def joint_groups(p, s): return 0 * p", "too-few-groups"),
        ],
    },
}
