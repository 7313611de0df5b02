SPLIT = "def honest_split(d, a, b, w): return np.where({})[0], np.where((d >= a) & (d {} b))[0]"
WORTH = "design_effect, rows_worth, se_of_mean, endless_worth = "
FRAUD = "detector_accuracy, never_accuracy, detector_balanced = "
DEMAND = "demand_faults, demand_t, demand_p = "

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
