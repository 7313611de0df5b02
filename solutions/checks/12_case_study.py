"""Checks for lesson 12."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from fairlib import difference, holm, shuffled_folds
from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.datasets import load_penguins

MASS = "body_mass_g"
NUMBERS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]
TEXT = ["species", "island", "sex"]
PENGUINS = load_penguins()

REPEATS, FOLDS, GAIN, GAIN_SD, CRITICAL_VALUE, GAIN_MARGIN = 4, 4, 0.9, 3.5, 2.131, 5
SPLITS = REPEATS * FOLDS
GAIN_SE = GAIN_SD * np.sqrt(1 / SPLITS + 1 / (FOLDS - 1))
BEST_CASE = GAIN + CRITICAL_VALUE * GAIN_SE

RIVALS, METRICS, REPORTED_P = 4, 3, 0.009

OUTER_K, OUTER_REPEATS, INNER_K, PLAN_SEED = 5, 2, 3, 0
RIDGE_ALPHA, NEIGHBOUR_GRID, MARGIN_GRAMS = 1, [1, 5, 15, 45], 50
NEWCOMER = pd.DataFrame(
    [["Gentoo", "Biscoe", 47.0, np.nan, 214.0, "female"]],
    columns=["species", "island", *NUMBERS, "sex"],
)


def line_ups(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Each rival is built from its mean gain and its corrected t, clear of every threshold."""
    plans: list[tuple[int, int, list[tuple[float, float]]]] = [  # k, J, rivals
        (5, 10, [(1, 1.5)]),
        (5, 10, [(-3, -6), (1, 1)]),
        (5, 10, [(1, 2.5), (0.2, 0.3), (-0.3, -0.5)]),
        # The one to ship is not the first or the last that is decided, nor the surest.
        (5, 10, [(1, 7), (2, 4), (1.5, 5), (3, 1.2)]),
        (5, 10, [(-3, -8), (1, 2.45)]),
        (10, 10, [(1, 2.6)]),
        # With this many splits the t-test passes just short of two standard errors.
        (10, 200, [(1, 1.986)]),
    ]
    cases = []
    for k, splits, plan in plans:
        names = list("ABCDE")[: len(plan) + 1]
        baseline = names.pop(rng.integers(len(names)))
        errors = {baseline: rng.uniform(20, 30, splits).round(3)}
        for name, (gain, t) in zip(names, plan, strict=True):
            # With the same gap in every repeat, `compare` widens nothing, so it is right too.
            by_repeat = rng.normal(size=(splits // k, k))
            noise = (by_repeat - by_repeat.mean(axis=1, keepdims=True)).ravel()
            noise /= noise.std(ddof=1) * np.sqrt(1 / splits + 1 / (k - 1))
            errors[name] = (errors[baseline] - gain - noise * gain / t).round(3)
        cases.append({"errors": dict(sorted(errors.items())), "baseline": baseline, "k": k})
    return cases


def decision(
    adjust: Callable[..., Any] = holm,
    passes: Callable[[float], bool] = lambda t: t > 2,
    merit: Callable[..., float] = lambda test: test.gap,
) -> Callable[..., str]:
    def ship(errors: dict[str, np.ndarray], baseline: str, k: int) -> str:
        tests = {
            n: difference(e, errors[baseline], k=k) for n, e in errors.items() if n != baseline
        }
        adjusted = dict(zip(tests, adjust([test.p_value for test in tests.values()]), strict=True))
        better = [n for n in tests if passes(tests[n].t) and adjusted[n] < 0.05]
        return max(better, key=lambda name: merit(tests[name]), default=baseline)

    return ship


def some_penguins(rng: np.random.Generator, size: int, holes: list[str]) -> pd.DataFrame:
    """Random birds, with one hole in each of the named columns, each in a row of its own."""
    table = PENGUINS.dropna().sample(size, random_state=rng).reset_index(drop=True)
    for row, column in zip(rng.permutation(size), holes, strict=False):
        table.loc[row, column] = np.nan
    return table


def rows_and_columns(answer: Callable[..., Any], table: pd.DataFrame) -> dict[str, Any]:
    X, y = answer(table)
    return {
        "columns": sorted(X.columns),
        "rows": len(X),
        "holes": int(X.isna().sum().sum()),
        "masses": np.ravel(y),
    }


def split_off(
    table: pd.DataFrame, leave_out: Sequence[str] = (MASS, "year")
) -> tuple[pd.DataFrame, pd.Series]:
    weighed = table.dropna(subset=MASS)
    return weighed.drop(columns=list(leave_out)), weighed[MASS]


def training_and_new_birds(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for size in (20, 60):
        X, y = split_off(some_penguins(rng, size, [*NUMBERS, "sex", "sex"]))
        new, _ = split_off(some_penguins(rng, 4, [*NUMBERS[1:], "sex"]))
        new.loc[0, "island"] = "Anvers"
        for birds in (X, new):
            birds.loc[1::3, "species"] = birds["species"].str.upper()
            birds.loc[2::3, "species"] = birds["species"] + " "
            birds.loc[::2, "sex"] = " " + birds["sex"].str.title()
        cases.append({"X": X, "y": y, "new": new})
    return cases


def ridge_predictions(
    answer: Callable[..., Any], X: pd.DataFrame, y: pd.Series, new: pd.DataFrame
) -> np.ndarray:
    from sklearn.linear_model import Ridge

    return answer(Ridge(alpha=3)).fit(X, y).predict(new)


def pipeline(
    fill: SimpleImputer | None = None,
    scaler: str | None = None,
    text_imputer: SimpleImputer | None = None,
    text: list[str] = TEXT,
    tidy: Callable[[str], str] = lambda word: word.strip().lower(),
) -> Callable[..., Pipeline]:
    numbers = make_pipeline(fill or SimpleImputer(strategy="median"), scaler or StandardScaler())
    words = make_pipeline(
        FunctionTransformer(lambda columns: columns.map(tidy, na_action="ignore")),
        text_imputer,
        OneHotEncoder(handle_unknown="ignore"),
    )
    prepare = make_column_transformer((numbers, NUMBERS), (words, text))
    return lambda model: make_pipeline(prepare, model)


def study_errors(table: pd.DataFrame) -> pd.DataFrame:
    """Each model's MAE per split, in plain NumPy so that opening the lesson stays quick."""
    X, masses = split_off(table)
    numbers, y = X[NUMBERS].to_numpy(), masses.to_numpy()
    # Encoding up front is safe: a column that is all zeros in training moves neither model.
    text = pd.get_dummies(X[TEXT], dummy_na=True).to_numpy(dtype=float)

    def prepared(train: np.ndarray) -> np.ndarray:
        known = numbers[train]
        return np.hstack([(numbers - known.mean(axis=0)) / known.std(axis=0), text])

    def ridge(train: np.ndarray, test: np.ndarray) -> float:
        rows = prepared(train)
        rows -= rows[train].mean(axis=0)
        gram = rows[train].T @ rows[train] + RIDGE_ALPHA * np.eye(rows.shape[1])
        predicted = y[train].mean() + rows[test] @ np.linalg.solve(gram, rows[train].T @ y[train])
        return np.abs(predicted - y[test]).mean()

    def neighbours(train: np.ndarray, test: np.ndarray) -> list[float]:
        rows = prepared(train)
        nearest = y[train][cdist(rows[test], rows[train]).argsort(axis=1)]
        return [np.abs(nearest[:, :size].mean(axis=1) - y[test]).mean() for size in NEIGHBOUR_GRID]

    def one_split(train: np.ndarray, test: np.ndarray) -> tuple[float, ...]:
        inner = KFold(INNER_K, shuffle=True, random_state=PLAN_SEED).split(train)
        pick = np.mean([neighbours(train[a], train[b]) for a, b in inner], axis=0).argmin()
        dummies = (np.abs(centre(y[train]) - y[test]).mean() for centre in (np.median, np.mean))
        return *dummies, ridge(train, test), neighbours(train, test)[pick]

    folds = shuffled_folds(y, k=OUTER_K, repeats=OUTER_REPEATS, seed=PLAN_SEED)
    splits = [one_split(*split) for split in folds]
    return pd.DataFrame(splits, columns=["dummy", "mean dummy", "ridge", "k-NN"])


def grams(value: float, *mistakes: Mistake) -> Number:
    # Equally distant neighbours can be taken in either order, which moves k-NN a little.
    return Number(value, mistakes, tolerance=0.5)


ERRORS = study_errors(PENGUINS)
KNN_GAP = difference(-ERRORS["ridge"], -ERRORS["k-NN"], k=OUTER_K, margin=MARGIN_GRAMS)
SHIPPED = pipeline()(Ridge(alpha=RIDGE_ALPHA)).fit(*split_off(PENGUINS))

EXERCISES = [
    Values(
        "best_case",
        title="Is a useful gain still possible?",
        stars=1,
        givens={
            "study_repeats": REPEATS,
            "study_folds": FOLDS,
            "mean_gain": GAIN,
            "gain_sd": GAIN_SD,
            "critical_value": CRITICAL_VALUE,
            "gain_margin": GAIN_MARGIN,
        },
        answers={
            "gain_se": Number(
                GAIN_SE,
                [
                    Mistake(
                        "naive",
                        GAIN_SD / np.sqrt(SPLITS),
                        "That is the naive standard error, because the q term is missing.",
                    ),
                    Mistake(
                        "wrong-q",
                        GAIN_SD * np.sqrt(1 / SPLITS + 1 / FOLDS),
                        "Of k folds, one is tested and the others are trained on, so q is not 1/k.",
                    ),
                ],
            ),
            "gain_ratio": Number(
                GAIN / GAIN_SE,
                [
                    Mistake(
                        "gap-for-gain",
                        -GAIN / GAIN_SE,
                        "That is the gap. The gain is what the rival saves, so it is positive.",
                    )
                ],
                tolerance=0.01,  # one decimal, as in the example
            ),
            "best_case": Number(
                BEST_CASE,
                [
                    Mistake(
                        "half-width",
                        CRITICAL_VALUE * GAIN_SE,
                        "That is the interval's half-width. Add the mean gain to it.",
                    ),
                    Mistake(
                        "gain-subtracted",
                        CRITICAL_VALUE * GAIN_SE - GAIN,
                        "The rival is ahead, so its gap is negative: add the gain.",
                    ),
                    Mistake(
                        "two-errors", GAIN + 2 * GAIN_SE, "Use the critical value given, not 2."
                    ),
                ],
            ),
            "ruled_out": Number(
                bool(BEST_CASE < GAIN_MARGIN),
                [
                    Mistake(
                        "mean-judged",
                        True,
                        "Compare the margin with the best case, not with the mean gain.",
                    )
                ],
            ),
        },
        hints=[
            "J is repeats times folds, and q is 1/(k − 1).",
            "A gain is ruled out only if it is larger than the best case.",
        ],
        explanation="The gain is under half a standard error, yet the interval reaches past the "
        "margin. This study is too small to close the question.",
    ),
    Values(
        "study_fault",
        title="Find the fault",
        stars=2,
        givens={
            "n_rivals": RIVALS,
            "n_metrics": METRICS,
            "reported_p": REPORTED_P,
            "n_columns": 20,
        },
        answers={
            "study_faults": Choice(
                ["a", "c"],
                list("abcd"),
                [
                    Mistake(
                        "refit-blamed",
                        ["a", "c", "d"],
                        "The refit comes after all scoring, so it cannot touch a score.",
                    ),
                    Mistake("needless-groups", ["a", "b", "c"], "No customer has a second row."),
                    Mistake("selection-missed", ["c"], "Which rows had a say in the columns?"),
                ],
            ),
            "honest_p": Number(
                holm([REPORTED_P] + [1] * (RIVALS * METRICS - 1))[0],
                [
                    Mistake(
                        "metrics-forgotten", RIVALS * REPORTED_P, "Each metric was another try."
                    ),
                    Mistake(
                        "rivals-forgotten", METRICS * REPORTED_P, "Each rival was another try."
                    ),
                ],
            ),
        },
        hints=[
            "Look for every choice that was made with all rows, or with the scores, in view.",
            "Count the tests. Holm multiplies the smallest p-value by their number.",
        ],
        explanation="With every test counted, the result is undecided. Holm's method is cautious "
        "when the metrics are alike, which is one more reason to name a single metric in advance. "
        "No adjustment mends the data leakage: the columns must be chosen inside the pipeline.",
    ),
    Function(
        "what_to_ship",
        title="The decision, as code",
        stars=2,
        name="what_to_ship",
        inputs=line_ups,
        reference=decision(),
        mistakes=[
            Mistake(
                "lowest-mean",
                lambda errors, baseline, k: min(errors, key=lambda name: errors[name].mean()),
                "That ships the lowest mean, even when its lead could be luck.",
            ),
            Mistake(
                "no-holm",
                decision(adjust=list),
                "Several rivals are several chances of a false alarm. Adjust the p-values.",
            ),
            Mistake(
                "sign",
                decision(passes=lambda t: t < -2),
                "That ships a decidedly *worse* model. `fl.difference` takes higher as better.",
            ),
            Mistake(
                "either-sign",
                decision(passes=lambda t: abs(t) > 2),
                "A decided gap can also be a decided loss. Check its sign.",
            ),
            Mistake(
                "no-rule-of-two",
                decision(passes=lambda t: t > 0),
                "With many splits, p can be under 5% while the gap is within two standard errors. "
                "The task asks for both conditions.",
            ),
            Mistake(
                "bonferroni",
                decision(adjust=lambda p: len(p) * np.array(p)),
                "That is Bonferroni's adjustment. Holm's is as safe, and can decide more gaps.",
            ),
            Mistake(
                "first-decided",
                decision(merit=lambda test: 0),
                "When several rivals are decidedly better, take the one with the lowest MAE.",
            ),
            Mistake(
                "k-ignored",
                lambda errors, baseline, k: decision()(errors, baseline, 5),
                "Not every study has five folds. Pass `k` on.",
            ),
        ],
        hints=[
            "`fl.difference(a, b, k=k)` tests b minus a. Which way round makes a gain positive?",
            "Pass all rivals' `.p_value` to `fl.holm`. Then filter on `.t` and the adjusted value.",
        ],
        explanation="A rule that you can write as code before the study is one that the results "
        "cannot bend.",
    ),
    Function(
        "penguin_rows",
        title="Which rows, which columns?",
        stars=1,
        name="features_and_target",
        inputs=lambda rng: [
            {"table": some_penguins(rng, size, [MASS, "sex", NUMBERS[0]])} for size in (4, 9)
        ],
        probe=rows_and_columns,
        reference=split_off,
        mistakes=[
            Mistake(
                "all-holes-dropped",
                lambda table: split_off(table.dropna()),
                "A row with a missing feature is still usable, and such birds will turn up again.",
            ),
            Mistake(
                "target-invented",
                lambda table: split_off(table.fillna({MASS: table[MASS].median()})),
                "A filled-in mass is no truth to learn from or to be scored against.",
            ),
            Mistake(
                "target-kept",
                lambda table: split_off(table, ["year"]),
                "The mass is still among the features, so a model could just copy it.",
            ),
            Mistake(
                "year-kept",
                lambda table: split_off(table, [MASS]),
                "Leave out `year`: a future season is one that the model has never seen.",
            ),
        ],
        hints=[
            "One kind of hole makes a row useless. The pipeline can deal with the others.",
            "`dropna` takes `subset=`, and `drop` takes `columns=`.",
        ],
        explanation="Dropping rows with no target learns nothing from the data, so it can come "
        "before the folds. Filling holes does learn, so it waits for the pipeline.",
    ),
    Function(
        "penguin_pipeline",
        title="A pipeline for an untidy table",
        stars=2,
        name="penguin_pipeline",
        inputs=training_and_new_birds,
        probe=ridge_predictions,
        reference=pipeline(),
        tolerance=0.01,
        mistakes=[
            Mistake(
                "mean-filled",
                pipeline(SimpleImputer()),
                "`SimpleImputer` uses the mean unless told.",
            ),
            Mistake(
                "not-scaled",
                pipeline(scaler="passthrough"),
                "Standardise the measurements, because ridge and k-NN depend on their scale.",
            ),
            Mistake(
                "text-guessed",
                pipeline(text_imputer=SimpleImputer(strategy="most_frequent")),
                "That guesses the missing text. Keep it as a value of its own.",
            ),
            Mistake(
                "text-as-typed",
                pipeline(tidy=str),
                "To the encoder, `'Male '` is a new value. Tidy the text in a step before it.",
            ),
            Mistake(
                "spaces-kept", pipeline(tidy=str.lower), "Spaces at the ends still make new values."
            ),
            Mistake(
                "holes-marked",
                pipeline(SimpleImputer(strategy="median", add_indicator=True)),
                "`add_indicator` adds columns that the task does not ask for.",
            ),
            Mistake("text-dropped", pipeline(text=[]), "The text columns never reach the model."),
        ],
        hints=[
            "The measurements need two steps, so give them a small pipeline of their own.",
            "`OneHotEncoder` already treats a hole as a value. Look up its `handle_unknown`.",
            "A step before the encoder gets the text as a data frame. Its `map` applies a function "
            "to every entry, and `na_action` lets it pass over holes.",
        ],
        explanation="Medians, scales and categories are now all learnt from training rows, and "
        "the fitted pipeline takes a raw row from the field.",
    ),
    Values(
        "penguin_study",
        title="Run the study",
        stars=3,
        givens={
            "outer_k": OUTER_K,
            "outer_repeats": OUTER_REPEATS,
            "inner_k": INNER_K,
            "plan_seed": PLAN_SEED,
            "ridge_alpha": RIDGE_ALPHA,
            "neighbour_grid": NEIGHBOUR_GRID,
            "margin_grams": MARGIN_GRAMS,
            "newcomer": NEWCOMER,
        },
        answers={
            "dummy_grams": grams(
                ERRORS["dummy"].mean(),
                Mistake(
                    "mean-dummy",
                    ERRORS["mean dummy"].mean(),
                    "`DummyRegressor` predicts the mean unless told. The plan asks for the median.",
                ),
                Mistake(
                    "all-holes-dropped",
                    study_errors(PENGUINS.dropna())["dummy"].mean(),
                    "That leaves out the birds of unknown sex. Drop only those with no mass.",
                ),
            ),
            "ridge_grams": grams(ERRORS["ridge"].mean()),
            "knn_grams": grams(ERRORS["k-NN"].mean()),
            "knn_se": Number(
                KNN_GAP.corrected_se,
                [
                    Mistake(
                        "naive",
                        KNN_GAP.naive_se,
                        "That is the naive standard error, which ignores the overlap of splits.",
                    )
                ],
                tolerance=1,  # also takes in `compare`'s widened one, which is slightly larger
            ),
            "knn_verdict": Choice(
                KNN_GAP.verdict,
                ["better", "worse", "equivalent", "undecided"],
                [Mistake("no-margin", "undecided", "Did you give `compare` the margin?")],
            ),
            "newcomer_grams": grams(SHIPPED.predict(NEWCOMER)[0]),
        },
        hints=[
            "Follow steps 2 to 5 of the clinic's study. The search wraps the whole pipeline.",
            "If only k-NN is off, check that the search has the plan's grid and `cv`.",
            '`study.scores` has the scores and `refit`. `study["k-NN"]` has the verdict and the '
            "`difference`.",
        ],
        explanation="Here the data do support equivalence, which says more than undecided. The "
        "simpler model ships, and it copes with a bird whose bill was not fully measured.",
    ),
]
