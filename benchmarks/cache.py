"""What `cache=` costs and saves, in CPU time on one core: python -m benchmarks.cache"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

import fairlib as fl

ROUNDS = 3
SEARCH = GridSearchCV(LogisticRegression(), {"C": [0.01, 0.1, 1]})
JOBS = {  # rows, repeats of five folds, and models
    "200 rows, 25 splits, naive Bayes and a logistic search": (200, 5, [GaussianNB(), SEARCH]),
    "50,000 rows, 5 splits, boosting and a logistic search": (
        50_000,
        1,
        [HistGradientBoostingClassifier(max_iter=50), SEARCH],
    ),
}


def table_row(name: str, n_rows: int, repeats: int, models: list[Any]) -> str:
    X, y = make_classification(n_rows, 20, random_state=0)
    options = {"folds": fl.stratified_folds(y, repeats=repeats), "scoring": "roc_auc", "n_jobs": 1}

    def seconds(cache: str | None) -> float:
        started = process_time()
        fl.evaluate(dict(zip("ab", models, strict=True)), X, y, cache=cache, **options)
        return process_time() - started

    rounds = []
    for _ in range(ROUNDS):
        with TemporaryDirectory() as folder:
            rounds.append([seconds(None), seconds(folder), seconds(folder)])
            size = sum(path.stat().st_size for path in Path(folder).iterdir())
    plain, first, again = map(median, zip(*rounds, strict=True))
    ratios = f"{first / plain:.2f}x | {again / plain:.2f}x"
    return f"| {name} | {plain:.1f} s | {ratios} | {size / 1e6:.1f} MB |"


if __name__ == "__main__":
    print("| Job | No cache | First run | Second run | Folder |\n|---|---|---|---|---|")
    for name, job in JOBS.items():
        print(table_row(name, *job), flush=True)
