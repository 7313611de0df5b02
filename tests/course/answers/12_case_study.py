SHIP = """
def what_to_ship(errors, baseline, k):
    tests = {{n: fl.difference({pair}, k=k) for n, e in errors.items() if n != baseline}}
    p = {adjust}([test.p_value for test in tests.values()])
    winners = [n for n, p_n in zip(tests, p) if p_n < 0.05 and tests[n].t < -2]
    return sorted(winners, key=lambda n: sum(errors[n]))[0] if winners else baseline
"""
ROWS = """
def features_and_target(table):
    X = {rows}.drop(columns="year").reset_index(drop=True)
    y = X.pop("body_mass_g")
    return X[X.columns[::-1]], y.to_numpy()
"""
PIPELINE = """
from sklearn.compose import ColumnTransformer, make_column_selector
def penguin_pipeline(model):
    tidy = FunctionTransformer(lambda text: text.apply(lambda c: c.str.strip().str.upper()))
    words = make_pipeline(tidy, SimpleImputer({text}), OneHotEncoder(handle_unknown="ignore"))
    prepare = ColumnTransformer(
        [("text", words, make_column_selector(dtype_exclude="number"))],
        remainder=make_pipeline(SimpleImputer({numbers}), StandardScaler()),
    )
    return Pipeline([("prepare", prepare), ("model", model)])
"""
MEDIAN, CONSTANT = "strategy='median'", "strategy='constant', fill_value='?'"
RIGHT_SHIP = SHIP.format(pair="errors[baseline], e", adjust="fl.holm")
RIGHT_PIPELINE = PIPELINE.format(text=CONSTANT, numbers=MEDIAN)
GAIN = "gain_se, gain_ratio, best_case, ruled_out = "
STUDY = "dummy_grams, ridge_grams, knn_grams, knn_se, knn_verdict, newcomer_grams = "

ANSWERS = {
    "best_case": {
        "right": [GAIN + "2.2, 0.4, 5.6, False", GAIN + "2.2, 0.41, 5.59, False"],
        "wrong": [
            (GAIN + "2.2, 0.41, 5.3, False", "two-errors"),
            (GAIN + "2.2, 0.41, 5.6, True", "mean-judged"),
            ("gain_se = 0.875", "naive"),
            ("gain_se = 1.96", "wrong-q"),
        ],
    },
    "study_fault": {
        "right": ["study_faults, honest_p = 'c and a', 0.11"],
        "wrong": [
            ("study_faults = 'acd'", "refit-blamed"),
            ("study_faults, honest_p = 'ac', 0.036", "metrics-forgotten"),
        ],
    },
    "what_to_ship": {
        "right": [RIGHT_SHIP],
        "wrong": [
            (RIGHT_SHIP.replace("t < -2", "t < 0"), "no-rule-of-two"),
            (RIGHT_SHIP.replace("t < -2", "decided"), "either-sign"),
            (RIGHT_SHIP.replace("k=k", "k=5"), "k-ignored"),
            (RIGHT_SHIP.replace("sum(errors[n])", "0"), "first-decided"),
            (RIGHT_SHIP.replace("fl.holm", "len(tests) * np.array"), "bonferroni"),
            (SHIP.format(pair="errors[baseline], e", adjust="list"), "no-holm"),
            (SHIP.format(pair="e, errors[baseline]", adjust="fl.holm"), "sign"),
            ("def what_to_ship(e, b, k): return min(e, key=lambda n: sum(e[n]))", "lowest-mean"),
            ("def what_to_ship(e, b, k): return b", "other"),
        ],
    },
    "penguin_rows": {
        "right": [ROWS.format(rows="table[table.body_mass_g.notna()]")],
        "wrong": [
            (ROWS.format(rows="table.dropna()"), "all-holes-dropped"),
            (
                ROWS.format(rows="table.fillna({'body_mass_g': table.body_mass_g.median()})"),
                "target-invented",
            ),
        ],
    },
    "penguin_pipeline": {
        "right": [RIGHT_PIPELINE],
        "wrong": [
            (RIGHT_PIPELINE.replace("(tidy, ", "("), "text-as-typed"),
            (RIGHT_PIPELINE.replace(".str.strip()", ""), "spaces-kept"),
            (RIGHT_PIPELINE.replace(MEDIAN, MEDIAN + ", add_indicator=True"), "holes-marked"),
            (PIPELINE.format(text=CONSTANT, numbers=""), "mean-filled"),
            (PIPELINE.format(text="strategy='most_frequent'", numbers=MEDIAN), "text-guessed"),
        ],
    },
    "penguin_study": {
        "right": [STUDY + "670.5, 237.4, 239.3, 7.4, 'equivalent', 4949.4"],
        "wrong": [
            ("dummy_grams = 679.4", "mean-dummy"),
            ("dummy_grams = 672.4", "all-holes-dropped"),
            (STUDY + "670.5, 237.4, 239.3, 7.4, 'undecided', 4949.4", "no-margin"),
        ],
    },
}
