POWER = """
def mcnemar_power(win, loss, n, n_sets):
    luck = np.random.RandomState(3).rand(n_sets, n)
    w, l = (luck < win).sum(axis=1), (luck > 1 - loss).sum(axis=1)
    return np.mean(2 * stats.binom.cdf(np.minimum(w, l), w + l, 0.5) < 0.05)
"""
POWER_IN_A_LOOP = """
from math import comb
def mcnemar_power(win, loss, n, n_sets):
    rng, found = np.random.default_rng(11), 0
    for _ in range(n_sets):
        w, l, _ = rng.multinomial(n, [win, loss, 1 - win - loss]).tolist()
        found += 2 * sum([comb(w + l, x) for x in range(min(w, l) + 1)]) / 2 ** (w + l) < 0.05
    return found / n_sets
"""
TUMOURS = "accuracy_verdict, auc_verdict, auc_gap, report_sentence = "

ANSWERS = {
    "mcnemar_steps": {
        "right": [
            "your_gap, your_se, your_p, your_decided = 9 / 80, 0.047, 0.035, True",
            "your_gap, your_se, your_p, your_decided = 0.1125, 0.0468, 1152 / 2**15, 'yes'",
        ],
        "wrong": [
            ("your_gap = 9 / 15", "disagreements-only"),
            ("your_se = 0.0603", "unpaired"),
            ("your_p = 0.0176", "one-sided"),
        ],
    },
    "three_measures": {
        "right": ["hand_auc, hand_brier, hand_log_loss = 9.5 / 12, 0.176, 0.511"],
        "wrong": [("hand_auc = 0.75", "tie-as-wrong"), ("hand_log_loss = 0.222", "base-ten")],
    },
    "benchmark_size": {
        "right": [
            "questions_needed, smallest_gap = 4182, 0.043",
            "questions_needed = fl.items_needed(variance=0.12 - 0.015**2, gap=0.015)\n"
            "smallest_gap = 0.0431",
        ],
        "wrong": [
            ("questions_needed = 2049", "half-power"),
            ("smallest_gap = 0.0155", "error-not-gap"),
        ],
    },
    "unpaired_fault": {
        "right": ["colleague_fault, scans_won, scans_p = 'C', (30 + 800 * 0.02) / 2, 0.0052"],
        "wrong": [
            ("colleague_fault = 'd'", "unpaired"),
            ("scans_won = 16", "lead-as-wins"),
            ("scans_p = 0.0026", "one-sided"),
        ],
    },
    "two_more_measurements": {
        "right": [TUMOURS + "'Undecided', 'better', 0.0381, 'b'"],
        "wrong": [
            ("accuracy_verdict = 'better'", "lead-as-verdict"),
            (TUMOURS + "'undecided', 'better', 0.0381, 'd'", "model-as-method"),
        ],
    },
    "mcnemar_power": {
        "right": [POWER, POWER_IN_A_LOOP],
        "wrong": [
            (POWER.replace("2 * stats", "stats"), "one-sided"),
            (POWER.replace("w + l, 0.5", "n, 0.5"), "agreements-as-tosses"),
            (POWER.replace("np.minimum(w, l)", "l"), "one-direction"),
            (POWER.replace("np.mean", "np.sum"), "not-a-share"),
        ],
    },
}
