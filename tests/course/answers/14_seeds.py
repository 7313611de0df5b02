LOG = """
def judge_log(log):
    scores = fl.read_scores(log, model="method", score="correct", item="question", run="seed")
    found = scores.gap("base", "tuned")
    return found.gap, found.corrected_se
"""
LOG_BY_HAND = """
def judge_log(log):
    items = log.groupby(["method", "question"])["correct"].mean()
    runs = log.groupby(["method", "seed"])["correct"].mean()
    d = items["tuned"] - items["base"]
    return [d.mean(), (d.sem() ** 2 + runs["base"].sem() ** 2 + runs["tuned"].sem() ** 2) ** 0.5]
"""
CONTEST = """
def best_run_leads(run_sd, noise_sd, R, n_sets):
    rng, picks = np.random.RandomState(5), []
    for _ in range(n_sets):
        quality = run_sd * rng.randn(R)
        score = quality + noise_sd * rng.randn(R)
        picks.append([score.max(), quality[score.argmax()]])
    return np.mean(picks, axis=0)
"""
ACTIVATION = "one_run_verdict, methods_gap, methods_se, methods_verdict, report_sentence = "

ANSWERS = {
    "two_terms": {
        "right": [
            "your_gap, your_item_term, your_run_term, your_se = 4, 1.815, 3.17, 2.23\n"
            "your_decided = False"
        ],
        "wrong": [
            ("your_run_term = np.var(runs_of_a) / 4 + np.var(runs_of_b) / 3", "divides-by-r"),
            ("your_se = 33 / 600**0.5", "items-only"),
        ],
    },
    "spend_the_budget": {
        "right": ["se_now, se_floor, best_plan = 0.008, 0.0058, 'C'"],
        "wrong": [("se_floor = 0.00447", "other-floor"), ("best_plan = 'b'", "all-on-runs")],
    },
    "stacked_runs": {
        "right": ["colleague_fault, colleague_ratio = 'b', 1.6"],
        "wrong": [("colleague_ratio = 2.4", "items-only"), ("colleague_ratio = 2.16", "runs-only")],
    },
    "better_activation": {
        "right": [ACTIVATION + "'better', 0.079, 0.050, 'undecided', 'd'"],
        "wrong": [
            ("methods_se = 0.009", "items-only"),
            (ACTIVATION + "'better', 0.079, 0.050, 'undecided', 'c'", "drops-runs"),
        ],
    },
    "judge_log": {
        "right": [LOG, LOG_BY_HAND],
        "wrong": [
            (LOG.replace(', run="seed"', ""), "items-only"),
            (LOG.replace('"base", "tuned"', '"tuned", "base"'), "baseline-minus-rival"),
            (LOG_BY_HAND.replace("d.sem() ** 2 + ", ""), "runs-only"),
        ],
    },
    "best_run_leads": {
        "right": [CONTEST],
        "wrong": [
            (CONTEST.replace("quality[score.argmax()]", "quality.max()"), "best-quality"),
            (CONTEST.replace("quality[score.argmax()]", "quality.mean()"), "unrelated-quality"),
            (CONTEST.replace("noise_sd * rng.randn(R)", "noise_sd * rng.randn()"), "shared-noise"),
            (CONTEST.replace("axis=0)", "axis=0)[::-1]"), "swapped"),
        ],
    },
}
