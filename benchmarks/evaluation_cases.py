"""The work that `benchmarks.evaluation` times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets, ensemble
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier


@dataclass(frozen=True)
class Case:
    """`target` is the speed-up aimed for. `section` names the table that the row stands in."""

    name: str
    section: str
    target: float | None
    model: Any
    data: Callable[[], tuple[Any, Any]]
    folds: Any


def shuffled(k: int, seed: int = 0) -> KFold:
    return KFold(k, shuffle=True, random_state=seed)


def search(*steps: Any, cv: Any = 5, scoring: str | None = None, **grid: Any) -> GridSearchCV:
    """A grid over the parameters of the last step."""
    if len(steps) == 1:
        return GridSearchCV(steps[0], grid, cv=cv, scoring=scoring)
    pipeline = make_pipeline(*steps)
    named = {f"{pipeline.steps[-1][0]}__{name}": values for name, values in grid.items()}
    return GridSearchCV(pipeline, named, cv=cv, scoring=scoring)


def classes(n_rows: int, n_features: int = 20, seed: int = 0) -> tuple[Any, Any]:
    return datasets.make_classification(n_rows, n_features, n_informative=10, random_state=seed)


def well_separated(n_rows: int) -> tuple[Any, Any]:
    return datasets.make_classification(n_rows, 5, class_sep=2, flip_y=0.002, random_state=0)


def coin_flips() -> tuple[Any, Any]:
    return cancer()[0], np.random.default_rng(2).integers(0, 2, 569)


def lesson_05_rows() -> tuple[Any, Any]:
    X, y = classes(1000)
    return X[:500], y[:500]


def with_holes(n_rows: int) -> tuple[Any, Any]:
    X, y = classes(n_rows)
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X), y


def mixed_frame(n_rows: int) -> tuple[Any, Any]:
    X, y = with_holes(n_rows)
    frame = pd.DataFrame(X).add_prefix("x")
    for column in TEXT:
        frame[column] = pd.qcut(frame[column], 6).astype(str)
    return frame, y


def whole_numbers() -> tuple[Any, Any]:
    X, y = classes(500, 12)
    return X.round(), y


def encoder() -> Any:
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((text, TEXT), remainder=numbers)


TEXT = [f"x{number}" for number in range(8)]
TEN = np.logspace(-3, 2, 10)
cancer = partial(datasets.load_breast_cancer, return_X_y=True)
diabetes = partial(datasets.load_diabetes, return_X_y=True)
digits = partial(datasets.load_digits, return_X_y=True)
wine = partial(datasets.load_wine, return_X_y=True)
scale = StandardScaler()
forest = ensemble.RandomForestClassifier(random_state=0)


def named_work() -> list[Case]:
    inner, outer = (StratifiedKFold(5, shuffle=True, random_state=seed) for seed in (0, 1))
    neighbours = search(scale, KNeighborsClassifier(), n_neighbors=range(1, 31), cv=inner)
    svc = search(scale, SVC(), C=[0.1, 1, 10, 100], gamma=[0.01, 0.1, 1], cv=shuffled(5, 123))
    imputing = search(KNNImputer(), scale, LogisticRegression(), C=TEN)
    encoding = search(encoder(), GaussianNB(), var_smoothing=TEN)
    trees = search(forest, n_estimators=[10, 20, 30, 40, 50])
    boosting = ensemble.GradientBoostingRegressor(random_state=0)
    rounds = search(boosting, n_estimators=[20, 40, 60, 80, 100])
    fitting = search(ensemble.ExtraTreesRegressor(30, random_state=0), max_features=[0.3, 0.6, 1.0])
    tiny = make_pipeline(scale, LogisticRegression())
    rows: list[tuple] = [
        ("lesson 04's k-NN, 30 values of k", 20, neighbours, coin_flips, outer),
        ("lesson 05's SVC, 4 C x 3 gamma", 2.5, svc, lesson_05_rows, shuffled(5, 42)),
        ("k-NN imputer, then 10 logistic C", 3, imputing, partial(with_holes, 400), shuffled(5)),
        (
            "encoding a frame, then 10 naive Bayes",
            3,
            encoding,
            partial(mixed_frame, 500),
            shuffled(5),
        ),
        ("forest of 10, 20, ... 50 trees", 2, trees, cancer, shuffled(4)),
        ("boosting for 20, 40, ... 100 rounds", 2, rounds, diabetes, shuffled(4)),
        ("all fitting: extra trees, 3 max_features", 0.95, fitting, diabetes, shuffled(4)),
        ("all fitting: one forest, no search", 0.95, forest, cancer, shuffled(10)),
        ("tiny: one logistic regression", 0.95, tiny, wine, shuffled(5)),
    ]
    return [Case(name, "named", *rest) for name, *rest in rows]


def other_grids() -> list[Case]:
    """Searches without a target of their own."""
    weights = ["uniform", "distance"]
    regression = search(scale, KNeighborsRegressor(), n_neighbors=range(2, 40, 4), weights=weights)
    three_classes = search(scale, SVC(), C=[0.3, 3, 30], gamma=["scale", 0.02, 0.2])
    select = SelectKBest(partial(mutual_info_classif, random_state=0), k=8)
    tree = DecisionTreeClassifier(random_state=0)
    selecting = search(select, tree, max_depth=range(1, 9), cv=3)
    histogram = ensemble.HistGradientBoostingClassifier(max_depth=3, random_state=0)
    rounds = search(histogram, max_iter=[10, 20, 40, 80], cv=3, scoring="roc_auc")
    two_steps = RandomizedSearchCV(
        Pipeline([("scale", scale), ("pca", PCA()), ("fit", LogisticRegression())]),
        {"pca__n_components": [3, 6, 12], "fit__C": TEN},
        n_iter=15,
        random_state=0,
    )
    tied = search(KNeighborsClassifier(), n_neighbors=range(1, 30, 2))
    ranked = search(scale, KNeighborsClassifier(), n_neighbors=range(1, 30, 2), scoring="roc_auc")
    rows: list[tuple] = [
        ("k-NN, 15 values of k, AUC", ranked, cancer),
        ("k-NN regression, 10 k x 2 weightings", regression, diabetes),
        ("SVC on three classes, 3 C x 3 gamma", three_classes, wine),
        ("mutual information, then 8 tree depths", selecting, cancer),
        ("histogram boosting, 10 to 80 rounds doubling, AUC", rounds, cancer),
        ("random search over PCA size and logistic C", two_steps, cancer),
        ("scaler, then 10 ridge alphas", search(scale, Ridge(), alpha=TEN), diabetes),
        ("k-NN on whole numbers, with tied distances", tied, whole_numbers),
    ]
    return [Case(name, "other", None, model, data, shuffled(4)) for name, model, data in rows]


def unseen_grids() -> list[Case]:
    """Searches that played no part in tuning the code. Replace any that you tune on."""
    reduced = GridSearchCV(
        Pipeline([("scale", scale), ("pca", PCA()), ("fit", KNeighborsClassifier())]),
        {"pca__n_components": [2, 5, 10], "fit__n_neighbors": [1, 3, 7, 15, 31]},
    )
    error = "neg_mean_absolute_error"
    extra = ensemble.ExtraTreesClassifier(random_state=0)
    trees = search(extra, n_estimators=[10, 25, 40, 60], max_depth=[4, None], cv=3)
    ten_classes = search(SVC(), C=[1, 10, 100], gamma=[1e-4, 1e-3], cv=3, scoring="f1_macro")
    rows: list[tuple] = [
        ("SVC on digits, 3 C x 2 gamma, macro F1", ten_classes, digits),
        ("3 PCA sizes x 5 k", reduced, cancer),
        (
            "polynomial terms, then 10 ridge alphas",
            search(PolynomialFeatures(), scale, Ridge(), alpha=TEN, scoring=error),
            diabetes,
        ),
        ("extra trees, 4 sizes x 2 depths", trees, wine),
        ("SVR, 3 C x 2 epsilon", search(scale, SVR(), C=[3, 30, 300], epsilon=[1, 10]), diabetes),
    ]
    return [Case(name, "unseen", None, model, data, shuffled(4)) for name, model, data in rows]


def sizes() -> list[Case]:
    """Two outer and two inner folds keep scikit-learn's runs on 50,000 rows short."""
    searches = {
        "k-NN": search(scale, KNeighborsClassifier(), n_neighbors=[1, 5, 15, 45], cv=2),
        "SVC": search(scale, SVC(), C=[1, 3], cv=2),
        "encoding": search(encoder(), GaussianNB(), var_smoothing=TEN, cv=2),
    }
    return [
        Case(
            f"{name}, {n_rows:,} rows",
            "sizes",
            None,
            model,
            partial(mixed_frame if name == "encoding" else well_separated, n_rows),
            shuffled(2),
        )
        for name, model in searches.items()
        for n_rows in (500, 5_000, 50_000)
    ]


CASES = {case.name: case for case in (*named_work(), *other_grids(), *unseen_grids(), *sizes())}
