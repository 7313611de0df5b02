DRAWS = "def draws_needed(p, c): return "
SURVIVORS = """
def survivors(table, factor):
    alive = set(range(table.shape[1]))
    for row in table:
        alive = set(sorted(alive, key=row.__getitem__, reverse={best_first})[:{keep}])
    return alive
"""
GROUPED = """
def grouped_correction(table, groups, resamples):
    total = 0
    for drawn in resamples:
        rows = [row for group in {drawn} for row in np.where(groups == group)[0]]
        total += table[{scored}, table[rows].mean(0).argmax()].mean()
    return total / len(resamples)
"""
NIGHTLY = """
mse = "neg_mean_squared_error"
scores = fl.evaluate(ridge_searches, X_night, y_night, folds=night_folds, scoring=mse)
coarse_mse = round(-scores["coarse"].mean(), 3)
coarse_verdict = fl.compare(scores{margin})["coarse", "fine"].verdict
"""
FLAT_BEST = """
search = ridge_searches["coarse"].set_params(scoring="neg_mean_squared_error")
coarse_mse = -search.fit(X_night, y_night).best_score_
"""
LEFT_OUT = "~np.isin(groups, drawn)"
ROUNDED_UP = "-(-len(alive) // factor)"

ANSWERS = {
    "price_a_search": {
        "right": ["full_fits, cheap_fits, chance_of_good = 5052, 516.0, 0.704"],
        "wrong": [
            ("full_fits = 5040", "refit-forgotten"),
            ("full_fits = 852", "grid-added"),
            ("full_fits, cheap_fits, chance_of_good = 5052, 516, 0.296", "all-miss"),
        ],
    },
    "draws_needed": {
        "right": [
            DRAWS + "np.ceil(np.log1p(-c) / np.log1p(-p))",
            DRAWS + "next(n for n in range(1, 9999) if 1 - (1 - p) ** n >= c)",
        ],
        "wrong": [
            (DRAWS + "int(np.log(1 - c) / np.log(1 - p)) + 1", "one-too-many"),
            (DRAWS + "round(np.log(1 - c) / np.log(1 - p))", "rounded-to-nearest"),
            (DRAWS + "int(np.log(1 - c) / np.log(1 - p))", "rounded-down"),
            (DRAWS + "np.log(1 - c) / np.log(1 - p)", "not-whole"),
            (DRAWS + "np.ceil(c / p)", "chances-added"),
        ],
    },
    "shared_fits": {
        "right": ["imputer_fits, pca_fits, classifier_fits = 81, 225, 1521"],
        "wrong": [
            ("imputer_fits = 72", "refit-forgotten"),
            ("imputer_fits, pca_fits = 81, 117", "earlier-step-ignored"),
        ],
    },
    "half_the_fits": {
        "right": ["fits_with_cv, fits_without_cv, split_served = 1464, 1032, 3"],
        "wrong": [
            ("fits_with_cv = 1032", "written-cv-replaced"),
            ("fits_with_cv, fits_without_cv = 1464, 24 * (7 * 12 + 1)", "pairs-twice"),
            ("fits_with_cv, fits_without_cv = 1464, 24 * (7 * 12 + 1) / 2", "refits-shared"),
            ("fits_with_cv, fits_without_cv = 1464, 3 * 28 * 12", "refit-forgotten"),
            ("fits_with_cv, fits_without_cv = 1464, 276 * 12 + 24", "shared-across-repeats"),
            ("fits_with_cv, fits_without_cv = 1464, 28 * 12 + 8", "repeats-forgotten"),
            ("fits_with_cv, fits_without_cv, split_served = 1464, 1032, 7", "own-test-fold"),
        ],
    },
    "halving_survivors": {
        "right": [SURVIVORS.format(best_first=True, keep=ROUNDED_UP)],
        "wrong": [
            (
                SURVIVORS.format(best_first=True, keep=ROUNDED_UP).replace("table:", "table[:-1]:"),
                "last-round-skipped",
            ),
            (SURVIVORS.format(best_first=False, keep=ROUNDED_UP), "worst-kept"),
            (SURVIVORS.format(best_first=True, keep="len(alive) // factor"), "rounded-down"),
        ],
    },
    "shortlist_fault": {
        "right": ["shortlist_faults, fits_spent, draws_afforded = 'D, A', 1390, 46"],
        "wrong": [
            ("shortlist_faults, fits_spent = 'ad', 1380", "refit-forgotten"),
            ("shortlist_faults = 'abd'", "inner-folds-blamed"),
            ("shortlist_faults, fits_spent = 'ad', 190", "flat-forgotten"),
        ],
    },
    "cheap_enough": {
        "right": [NIGHTLY.format(margin=", margin=agreed_margin")],
        "wrong": [
            (NIGHTLY.format(margin=""), "margin-unused"),
            (FLAT_BEST, "inner-score-reported"),
        ],
    },
    "grouped_bootstrap": {
        "right": [GROUPED.format(drawn="drawn", scored=LEFT_OUT)],
        "wrong": [
            (GROUPED.format(drawn="set(drawn)", scored=LEFT_OUT), "repeats-lost"),
            (GROUPED.format(drawn="drawn", scored="rows"), "scored-on-drawn"),
            (GROUPED.format(drawn="drawn", scored=":"), "scored-on-all"),
        ],
    },
}
