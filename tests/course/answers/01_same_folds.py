SCORES = "a, b = np.array([70, 79, 75, 84, 67]), np.array([74, 81, 80, 85, 75])\n"
SPREADS = "variance_a, variance_b, covariance = 46.5, 20.5, 29.75\n"
DEALER = """
def even_folds(y, k, seed):
    rng, folds, dealt = {rng}, [0] * len(y), 0
    for label in set(y):
        {restart}
        for row in {rows}:
            folds[row] = dealt % k + {first}
            dealt += 1
    return folds
"""


def dealer(
    rng="np.random.RandomState(seed)",
    restart="pass",
    rows="rng.permutation(np.where(y == label)[0])",
    first=0,
):
    return DEALER.format(rng=rng, restart=restart, rows=rows, first=first)


ANSWERS = {
    "paired_variance": {
        "right": [
            SCORES + "(variance_a, covariance), (_, variance_b) = np.cov(a, b)\n"
            "variance_d = np.var(a - b, ddof=1)",
            "variance_a, variance_b, covariance, variance_d = 46.5, 20.5, 29.8, 7.5",
            "variance_a, variance_b, covariance = 46.5, 20.5, 29.8\n"
            "variance_d = variance_a + variance_b - 2 * covariance",
        ],
        "wrong": [
            (SCORES + "variance_a = np.var(a)", "divides-by-j"),
            (SCORES + "variance_b = np.std(b, ddof=1)", "sd-not-variance"),
            (SPREADS + "variance_d = variance_a + variance_b", "unpaired"),
            (SPREADS + "variance_d = variance_a + variance_b - covariance", "covariance-once"),
        ],
    },
    "be_the_dealer": {
        "right": ["fold_sizes, largest_k = (17, 17, 16, 14, 14), 8.0"],
        "wrong": [
            ("fold_sizes = [16, 16, 16, 15, 15]", "dealt-together"),
            ("fold_sizes = [14] * 5", "leftovers-dropped"),
            ("largest_k = 47", "largest-class"),
            ("largest_k = 7", "one-off"),
        ],
    },
    "worth_of_pairing": {
        "right": ["correlation, times_as_many = 7 / 8, 25 / 4"],
        "wrong": [
            ("correlation = 0.00105", "covariance-not-correlation"),
            ("correlation = 1.75", "covariance-once"),
            ("times_as_many = 2.5", "ratio-of-sds"),
            ("times_as_many = 3.5**2", "sds-added"),
            ("times_as_many = 7", "made-whole"),
        ],
    },
    "chance_of_none": {
        "right": [
            "def chance_of_none(n, r, m): return np.prod([1 - r / (n - i) for i in range(m)])",
            "from scipy.stats import hypergeom\n"
            "def chance_of_none(n, r, m): return hypergeom.pmf(0, n, r, m)",
        ],
        "wrong": [
            ("def chance_of_none(n, r, m): return ((n - r) / n) ** m", "with-replacement"),
            ("def chance_of_none(n, r, m): return ((n - m) / n) ** r", "rows-independent"),
        ],
    },
    "different_rows": {
        "right": ["true_statements, shared_patients = 'E, B and C', 18"],
        "wrong": [
            ("true_statements = ['a', 'c', 'e']", "seed-fixes-patients"),
            ("true_statements = 'bcde'", "repeats-cure-bias"),
            ("true_statements = 'bc'", "remedy-missed"),
            ("shared_patients = 24", "dropped-rows-counted"),
        ],
    },
    "even_folds": {
        "right": [dealer()],
        "wrong": [
            (dealer(restart="dealt = 0"), "leftovers-pile-up"),
            (dealer(rows="np.where(y == label)[0]"), "not-shuffled"),
            (dealer(rng="np.random.default_rng()"), "unseeded"),
            (dealer(first=1), "fold-numbers"),
            (
                "def even_folds(y, k, seed):\n"
                "    return np.random.default_rng(seed).permutation(len(y)) % k",
                "not-stratified",
            ),
            ("def even_folds(y, k, seed): return fl.stratified_folds(y, k)", "banned-call"),
        ],
    },
}
