PREPARE = """
def prepare_test(train, test):
    train, test = pd.DataFrame(train), pd.DataFrame(test)
    known = {known}
    filled = known.fillna(known.median())
    return (test.fillna(known.median()) - {measured}.mean()) / {measured}.std(ddof={ddof})
"""
SCRIPT = """
from sklearn.metrics import log_loss
def split_scores(X, y, splits):
    X, y, scores = pd.DataFrame(X), pd.Series(y), []
    for train, test in splits:
        filled = X.fillna(X.iloc[{fill}].median())
        best = filled.iloc[{select}].corrwith(y.iloc[{select}]).abs().nlargest(3).index
        model = make_pipeline(StandardScaler(), LogisticRegression())
        model.fit(filled[best].iloc[train], y[train])
        scores.append(-log_loss(y[test], model.predict_proba(filled[best].iloc[test])))
    return scores
"""
TIES = """
def leaky_accuracy(m):
    return sum(math.comb(m - 1, j) for j in range(m) if j + 1 {sign} m / 2) / 2 ** (m - 1)
"""


def prepare(known="train", measured="filled", ddof=0):
    return PREPARE.format(known=known, measured=measured, ddof=ddof)


ANSWERS = {
    "shop_codes": {
        "right": ["leaky_codes, honest_codes = (0.4, 0.714, 0), np.array([0.25, 0.83, 0.6])"],
        "wrong": [
            ("honest_codes = [1 / 4, 5 / 6, 7 / 13]", "fallback-leaks"),
            ("honest_codes = [1 / 4, 5 / 6, 0]", "fallback-zero"),
            ("honest_codes = [0.25, 0.833, 0.5]", "fallback-half"),
            ("honest_codes = [0.25, 0.833, 0.542]", "mean-of-codes"),
        ],
    },
    "inside_or_anywhere": {
        "right": ["must_be_inside, beyond_repair = {'e', 'd', 'b'}, ['E']"],
        "wrong": [
            ("must_be_inside = ['e']", "only-labels-leak"),
            ("must_be_inside = 'b, e'", "quartile-is-fixed"),
            ("must_be_inside = 'bd'", "worst-left-out"),
            ("beyond_repair = 'd'", "can-be-applied"),
        ],
    },
    "prepare_test": {
        "right": [prepare()],
        "wrong": [
            (prepare(known="test"), "fitted-on-test"),
            (prepare(known="pd.concat([train, test])"), "fitted-on-all"),
            (prepare(measured="known"), "scaled-before-filling"),
            (prepare(ddof=1), "sample-sd"),
            (prepare(measured="test.fillna(known.median())"), "scaled-on-test"),
            ("def prepare_test(a, b): return SimpleImputer().fit(a).transform(b)", "banned-call"),
        ],
    },
    "repair_the_script": {
        "right": [SCRIPT.format(fill="train", select="train")],
        "wrong": [
            (SCRIPT.format(fill=":", select=":"), "selection-outside"),
            (SCRIPT.format(fill=":", select="train"), "imputer-outside"),
            (
                SCRIPT.format(fill="train", select="train").replace("(3)", "(99)"),
                "selection-changed",
            ),
        ],
    },
    "copied_frauds": {
        "right": ["caught_for_free, remedy = 1 - 0.2**2, 'B'"],
        "wrong": [
            ("caught_for_free = 240 / 299", "one-copy"),
            ("caught_for_free = 0.64", "both-copies"),
            ("remedy = 'c'", "stratify"),
        ],
    },
    "leaky_accuracy": {
        "right": ["def leaky_accuracy(m): return 0.5 + math.comb(m - 1, m // 2) / 2**m"],
        "wrong": [
            (TIES.format(sign=">="), "ties-right"),
            (TIES.format(sign=">"), "ties-wrong"),
            ("def leaky_accuracy(m): return (m + 1) / (2 * m)", "mean-code"),
        ],
    },
    "perfect_by_chance": {
        "right": [
            "perfect_on_all, perfect_on_training, leaky_score, honest_score = 19.5, 156, 1, '50%'"
        ],
        "wrong": [
            ("perfect_on_all = 0.5**10", "chance-not-count"),
            ("perfect_on_training = 19.5", "test-rows-matched"),
            ("leaky_score = 0.5", "no-leak"),
            ("honest_score = 1 / 8", "all-right-not-share"),
        ],
    },
}
