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
SHIP_BY_COMPARE = """
def what_to_ship(errors, baseline, k):
    frame = pd.DataFrame(
        [(n, j // k, j % k, mae) for n, e in errors.items() for j, mae in enumerate(e)],
        columns=["model", "repeat", "fold", "mae"],
    )
    scores = fl.read_scores(
        frame, model="model", score="mae", split=["repeat", "fold"], k=k, lower_is_better=True
    )
    table = fl.compare(scores, baseline)
    winners = [n for n in table if table[n].verdict == "better"]
    return max(winners, key=scores.mean, default=baseline)
"""
# The search leaves its metric to `evaluate`, and the standard error is the table's.
STUDY_BY_DEFAULTS = """
X = load_penguins().dropna(subset="body_mass_g").drop(columns="year")
y = X.pop("body_mass_g")
search = GridSearchCV(
    penguin_pipeline(KNeighborsRegressor()),
    {"model__n_neighbors": [1, 5, 15, 45]},
    cv=KFold(3, shuffle=True, random_state=0),
)
models = {
    "dummy": DummyRegressor(strategy="median"), "ridge": penguin_pipeline(Ridge()), "k-NN": search
}
folds = fl.shuffled_folds(y, repeats=2)
scores = fl.evaluate(models, X, y, folds=folds, scoring="neg_mean_absolute_error", n_jobs=1)
row = fl.compare(scores, baseline="ridge", margin=50)["k-NN"]
dummy_grams, ridge_grams, knn_grams = (-scores.mean(name) for name in models)
knn_se, knn_verdict = row.difference.se, row.verdict
newcomer_grams = scores.refit("ridge").predict(newcomer)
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
            (GAIN + "2.2, -0.41, -5.6, False", "gap-for-gain"),
            (GAIN + "2.2, 0.41, 3.8, True", "gain-subtracted"),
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
        "right": [RIGHT_SHIP, SHIP_BY_COMPARE],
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
        "right": [
            STUDY + "670.5, 237.4, 239.3, 7.4, 'equivalent', 4949.4",
            # Typed from the first release's table, with the search tuned for MAE and for R².
            STUDY + "670.5, 237.4, 239.4, 7.5, 'equivalent', 4949.4",
            STUDY + "670.5, 237.4, 239.5, 7.5, 'equivalent', 4949.4",
            # Typed from the default table, whose standard error is widened.
            STUDY + "670.5, 237.4, 239.4, 7.7, 'equivalent', 4949.4",
            RIGHT_PIPELINE + STUDY_BY_DEFAULTS,
        ],
        "wrong": [
            ("dummy_grams = 679.4", "mean-dummy"),
            ("dummy_grams = 672.4", "all-holes-dropped"),
            (STUDY + "670.5, 237.4, 239.4, 4.0, 'equivalent', 4949.4", "naive"),
            (STUDY + "670.5, 237.4, 239.3, 7.4, 'undecided', 4949.4", "no-margin"),
        ],
    },
}
