"""Flat and nested scores of a tuned SVC against fresh rows: python -m benchmarks.svc_bias

Each seed's row goes into the package, where lesson 05 reads it; the means go into results/.
A stopped run resumes at the next seed. To start again, delete the file of rows.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import fairlib as fl
from benchmarks.cells import RESULTS
from fairlib.simulation import Estimate

ROWS = Path(__file__).parent.parent / "fairlib" / "course" / "studies" / "svc_bias.csv"
SUMMARY = RESULTS / "svc_bias.json"
N_SEEDS = 100

MODEL = make_pipeline(StandardScaler(), SVC())
GRID = {"svc__C": [0.1, 1, 10, 100], "svc__gamma": [0.01, 0.1, 1]}
OUTER = KFold(5, shuffle=True, random_state=42)
INNER = KFold(5, shuffle=True, random_state=123)


def measure(seed: int) -> dict[str, float]:
    """Work on 500 rows of one population, and take the truth from 500 more."""
    X, y = make_classification(1000, 20, n_informative=10, random_state=seed)
    (X, X_fresh), (y, y_fresh) = np.split(X, 2), np.split(y, 2)
    flat = GridSearchCV(MODEL, GRID, cv=OUTER).fit(X, y)
    nested = fl.evaluate({"svc": GridSearchCV(MODEL, GRID, cv=INNER)}, X, y, folds=OUTER, n_jobs=1)
    outer_models = [
        clone(MODEL).set_params(**setting).fit(X[train], y[train])
        for setting, (train, _) in zip(nested.choices["svc"], nested.folds, strict=True)
    ]
    return {
        "flat": flat.best_score_,
        "nested": nested["svc"].mean(),
        "truth_500": flat.score(X_fresh, y_fresh),
        "truth_400": np.mean([model.score(X_fresh, y_fresh) for model in outer_models]),
    }


def finish(path: Path = ROWS, n_seeds: int = N_SEEDS) -> pd.DataFrame:
    """Measure the seeds that have no row yet, saving after each."""
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    for seed in range(len(rows), n_seeds):
        with threadpool_limits(1):
            rows.append({"seed": seed, **measure(seed)})
        draft = path.with_suffix(".part")
        pd.DataFrame(rows).to_csv(draft, index=False, float_format="%.4f", lineterminator="\n")
        draft.replace(path)
    return pd.read_csv(path, index_col="seed")


def summarise(rows: pd.DataFrame) -> dict[str, list[float]]:
    """Give each column's mean and each bias, with its Monte Carlo error."""
    pairs = [("flat", "truth_500"), ("nested", "truth_500"), ("nested", "truth_400")]
    columns = dict(rows.items()) | {f"{a} minus {b}": rows[a] - rows[b] for a, b in pairs}
    means = {name: Estimate.of_mean(values) for name, values in columns.items()}
    return {name: [round(e.value, 6), round(e.mc_error, 6)] for name, e in means.items()}


if __name__ == "__main__":
    figures = summarise(finish())
    SUMMARY.write_text(json.dumps(figures, indent=1) + "\n", encoding="utf-8")
    for name, (value, error) in figures.items():
        print(f"{name:<24}{value:8.4f} ± {error:.4f}")
