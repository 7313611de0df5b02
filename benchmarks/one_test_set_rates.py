"""False alarms, coverage and power of `compare` on one test set, where the truth is known.

Each model gives every item a noisy value, half of whose noise the two models share. Its skill,
the distance between the classes, varies by cluster and by training run where a cell has those.
"""

from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np

import fairlib as fl
from benchmarks import cells
from fairlib.simulation import Estimate

N_SETS = 2000
METRICS = {
    "accuracy": "accuracy",
    "AUC": "roc_auc",
    "F1": "f1",
    "RMSE": "neg_root_mean_squared_error",
}
SKILLS = {"middling": 0.6, "near 1": 1.9, "near 0": -1.9}
CLUSTER_SD, RUN_SD, POSITIVES = 0.3, 0.1, 0.35


@dataclass(frozen=True)
class Design:
    items: int
    clusters: int = 0
    runs: tuple[int, int] = (1, 1)

    def __str__(self) -> str:
        clusters = f" in {self.clusters} clusters" * bool(self.clusters)
        return f"{self.items} items{clusters}" + f", {self.runs} runs" * (self.runs != (1, 1))


DESIGNS = [Design(30), Design(100), Design(1000), Design(10_000)]
DESIGNS += [Design(100, 10), Design(1000, 10), Design(1000, 40)]
DESIGNS += [Design(300, runs=(3, 3)), Design(3000, runs=(3, 10)), Design(1000, 15, (3, 5))]


def truth_of(metric, rng, n):
    if metric == "RMSE":
        return np.zeros(n)
    while (y := (rng.random(n) < POSITIVES).astype(int)).sum() < 2:
        pass
    return y


def predict(metric, y, skill, shared, rng):
    noise = (shared + rng.normal(size=len(y))) / 2**0.5
    if metric == "RMSE":
        return noise * np.exp(-skill / 2)
    value = skill * (2 * y - 1) + noise
    return value if metric == "AUC" else (value > 0).astype(int)


@cache
def true_score(metric, skill, clustered, several_runs):
    """The score on two million items, each its own cluster, averaged over the runs' skills."""
    rng, n = np.random.default_rng(0), 2_000_000
    nodes, weights = np.polynomial.hermite_e.hermegauss(3 if several_runs else 1)
    y, shared = truth_of(metric, rng, n), rng.normal(size=n)
    own = skill + clustered * CLUSTER_SD * rng.normal(size=n)
    runs = {
        node: predict(metric, y, own + RUN_SD * node, shared, np.random.default_rng(1))
        for node in nodes
    }
    scores = fl.evaluate_predictions({"m": runs}, y, scoring=METRICS[metric])["m"]
    return scores @ weights / weights.sum()


def draw(metric, design, skills, rng):
    y, shared, groups = truth_of(metric, rng, design.items), rng.normal(size=design.items), None
    if design.clusters:
        sizes = rng.lognormal(sigma=0.7, size=design.clusters)
        rest = rng.choice(design.clusters, design.items - design.clusters, p=sizes / sizes.sum())
        groups = np.r_[np.arange(design.clusters), rest]
    predictions = {}
    for name, skill, n_runs in zip("ab", skills, design.runs, strict=True):
        if groups is not None:
            skill = skill + CLUSTER_SD * rng.normal(size=design.clusters)[groups]
        luck = RUN_SD * rng.normal(size=n_runs) * (n_runs > 1)
        predictions[name] = dict(
            enumerate(predict(metric, y, skill + v, shared, rng) for v in luck)
        )
    return fl.evaluate_predictions(predictions, y, scoring=METRICS[metric], groups=groups)


def rates(metric, design, skill, n_jobs=1, n_sets=N_SETS):
    """Compare equal models, and then models whose skills are 0.4 apart."""
    rng = np.random.default_rng(design.items)
    worse, truth = skill - 0.4, partial(true_score, metric)
    a, b = (truth(each, bool(design.clusters), design.runs != (1, 1)) for each in (skill, worse))
    costly = design.items >= 3000 or (metric == "RMSE" and design.items == 100)
    found = {"false alarms": [], "gap coverage": [], "score coverage": [], "power": []}
    for _ in range(n_sets // 2 if costly else n_sets):
        equal = draw(metric, design, (skill, skill), rng)
        found["false alarms"].append(equal.gap("a", "b").decided)
        low, high = equal.metric.bounds if equal.doubt("a") else equal.interval("a")
        found["score coverage"].append(low <= a <= high)
        gap = draw(metric, design, (skill, worse), rng).gap("a", "b")
        low, high = gap.confidence_interval()
        found["gap coverage"].append(low <= b - a <= high)
        found["power"].append(gap.verdict == "worse")
    return {name: Estimate.of_share(np.array(values)) for name, values in found.items()}


def levels_of(metric):
    return {"RMSE": ["middling"], "accuracy": list(SKILLS)}.get(metric, ["middling", "near 1"])


CELLS = {
    f"{metric}, {level}; {design}": partial(rates, metric, design, SKILLS[level])
    for metric, design in product(METRICS, DESIGNS)
    for level in levels_of(metric)
}


def tables(results):
    """For each design, the worst figure over the metrics and levels of score."""
    worst = {"false alarms": max, "gap coverage": min, "score coverage": min}
    rows = []
    for design in map(str, DESIGNS):
        own = {k.partition(";")[0]: v for k, v in results.items() if k.endswith(f"; {design}")}
        picks = {name: pick(own, key=lambda k, n=name: own[k][n]) for name, pick in worst.items()}
        rows.append([design, *(f"{cells.percent(own[k], n)} ({k})" for n, k in picks.items())])
    header = ["Design", "Most false alarms", "Least coverage of a gap", "Least coverage of a score"]
    return {"one test set": cells.markdown(header, rows)}


if __name__ == "__main__":
    cells.main("one_test_set", CELLS, "one-test-set.md", tables)
