PEEKING = """
def peeking_rate(batch, looks, n_studies):
    rng, alarms = np.random.RandomState(3), 0
    for _ in range(n_studies):
        d = rng.randn(looks, batch)
        n = batch * np.arange(1, looks + 1)
        mean = d.sum(axis=1).cumsum() / n
        variance = ((d**2).sum(axis=1).cumsum() - n * mean**2) / (n - 1)
        alarms += any(abs(mean) > 2 * np.sqrt(variance / n))
    return alarms / n_studies
"""
KNOWN_SPREAD = """
def peeking_rate(batch, looks, n_studies):
    sums = np.random.default_rng(9).normal(size=(n_studies, looks)).cumsum(axis=1)
    return (abs(sums) > 2 * np.sqrt(np.arange(1, looks + 1))).any(axis=1).mean()
"""
SEPARATE_LOOKS = """
def peeking_rate(batch, looks, n_studies):
    d = np.random.default_rng(4).normal(size=(n_studies, looks, batch))
    return (abs(d.mean(axis=2)) > 2 * d.std(axis=2, ddof=1) / batch**0.5).any(axis=1).mean()
"""
STATUSES = "\nrecipes_status, contracts_status, riddles_status = 'Depends', 'decided', 'undecided'"

ANSWERS = {
    "rank_steps": {
        "right": ["pairs_decided, q_ranks, r_ranks = 3, (1, 3), np.array([2, 4])"],
        "wrong": [
            ("pairs_decided = 6", "unadjusted"),
            ("pairs_decided = 2", "bonferroni"),
            ("pairs_decided = 5", "does-not-stop"),
            ("r_ranks = [3, 3]", "place-as-rank"),
        ],
    },
    "audit_table": {
        "right": [
            "recipes_lowest_ratio = 1.28" + STATUSES,
            "recipes_lowest_ratio = 0.025 / (0.305 / 800) ** 0.5" + STATUSES,
        ],
        "wrong": [
            ("recipes_lowest_ratio = 4.53", "least-disagreement"),
            ("recipes_lowest_ratio = 1.39", "unpaired"),
            ("riddles_status = 'decided'", "size-of-gap"),
        ],
    },
    "best_of_many_prompts": {
        "right": ["prompt_fault, corrected_p, fair_step = 'B', 0.31, '(f)'"],
        "wrong": [
            ("prompt_fault = 'd'", "sees-no-fault"),
            ("corrected_p = 0.05 / 24", "level-not-p"),
            ("fair_step = 'g'", "splits-after-choosing"),
        ],
    },
    "odd_or_even": {
        "right": ["could_be_first, tree_ranks = ['svm', '1-NN'], (3, 5)"],
        "wrong": [
            ("could_be_first = ['1-NN']", "top-score-only"),
            ("could_be_first = ['1-NN', 'SVM', '25-NN']", "neighbours-only"),
            ("tree_ranks = [4, 5]", "unadjusted"),
            ("tree_ranks = [4, 4]", "place-as-rank"),
        ],
    },
    "size_a_study": {
        "right": [
            "items_for_one, items_for_family = 2.8**2 * 0.14 / 0.025**2, 2499",
            "items_for_one, items_for_family = 1751, 2486",  # less the squared gap
        ],
        "wrong": [
            ("items_for_one = 1.96**2 * 0.14 / 0.025**2", "no-room-for-luck"),
            ("items_for_family = 4 * 1759", "items-times-tests"),
        ],
    },
    "peeking_rate": {
        "right": [PEEKING, KNOWN_SPREAD],
        "wrong": [
            (SEPARATE_LOOKS, "fresh-items-each-look"),
            (PEEKING.replace("abs(mean)", "mean"), "too-few-chances"),
            (KNOWN_SPREAD.replace(".any(axis=1)", "[:, -1]"), "too-few-chances"),
            (KNOWN_SPREAD.replace(".mean()", ".sum()"), "not-a-share"),
        ],
    },
}
