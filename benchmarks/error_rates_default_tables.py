"""The tables of docs/error-rates.md that hold the default test against its nominal levels."""

import math
import textwrap
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

import fairlib as fl
from benchmarks.cells import Figures, Results, markdown, percent
from benchmarks.error_rates_default import CELLS
from benchmarks.error_rates_learners import FOR_CHOOSING

NOMINAL = {"false alarms": 0.05, "gap coverage": 0.95, "score coverage": 0.95}
_FIGURES = [*NOMINAL, "power"]
_PARTS = {
    "scenarios, 100": "Chosen on: scenarios at 100 rows",
    "tiny": "Chosen on: other metrics and folds",
    "scenarios, 1000": "Held out: scenarios at 1,000 rows",
    "real": "Held out: real learners",
}


@dataclass(frozen=True)
class Case:
    """One pair of models under one metric, with figures under "figure: method"."""

    part: str
    labels: tuple[str, ...]
    figures: Figures

    def misses(self, figure: str, method: str) -> bool:
        """Whether a figure is worse than its nominal level by more than two Monte Carlo errors."""
        if f"{figure}: {method}" not in self.figures:
            return False
        value, error = self.figures[f"{figure}: {method}"]
        past = value - NOMINAL[figure] if figure == "false alarms" else NOMINAL[figure] - value
        return past > 2 * error

    @property
    def has_gap(self) -> bool:
        return "power: default" in self.figures and "no signal" not in self.labels[0]


def cases(results: Results) -> list[Case]:
    """Split the default's cells into one case for each learner."""
    found = []
    for cell, figures in results.items():
        kind, _, rest = cell.partition(": ")
        name, _, variant = rest.partition(" / ")
        if kind == "default":
            found.append(Case(f"scenarios, {variant}", (name, variant), figures))
        elif kind == "learners":
            by_learner: dict[str, Figures] = defaultdict(dict)
            for key, estimate in figures.items():
                learner, _, figure = key.partition(", ")
                by_learner[learner][figure] = estimate
            part, metric = "tiny" if name in FOR_CHOOSING else "real", fl.Metric.of(variant).name
            found += [Case(part, (name, metric, each), own) for each, own in by_learner.items()]
    return found


def power_lost(some: list[Case]) -> float:
    """The mean share of true gaps that the corrected t-test finds and the default does not."""
    powers = [c.figures for c in some if c.has_gap]
    return float(np.mean([f["power: corrected-t"][0] - f["power: default"][0] for f in powers]))


def tables(results: Results) -> dict[str, str]:
    """Give each table under the name of its marker in the page."""
    every = cases(results)
    parts = {part: [case for case in every if case.part == part] for part in _PARTS}
    summary = [_summary(_PARTS[part], some) for part, some in parts.items() if some]
    scenarios = parts["scenarios, 100"] + parts["scenarios, 1000"]
    by_learner = ["Setting", "Metric", "Learner"]
    misses = [
        [", ".join(case.labels), method, figure, percent(case.figures, f"{figure}: {method}")]
        for case in every
        for method in ("default", "one repeat")
        for figure in NOMINAL
        if case.misses(figure, method)
    ]
    withheld = [
        [
            ", ".join(case.labels),
            *(percent(case.figures, f"{f}: default") for f in ("no verdict", "no interval")),
        ]
        for case in every
        if case.figures["no interval: default"][0] or case.figures["no verdict: default"][0]
    ]
    return {
        "summary": markdown(
            [
                "Cells",
                "Cases",
                "Most false alarms",
                "Least gap coverage",
                "Least score coverage",
                "Mean power lost",
            ],
            [
                *summary,
                _summary("All", every),
                _summary("Real learners, one repeat", parts["real"], "one repeat"),
            ],
        ),
        "missing": _missing(results),
        "misses": markdown(["Case", "Method", "Figure", "Value"], misses),
        "withheld": markdown(["Case", "No verdict", "No interval"], withheld),
        "default scenarios": _details(
            ["Scenario", "Rows"], scenarios, [*_FIGURES, "false equivalence"]
        ),
        "real learners": _details(by_learner, parts["real"], _FIGURES),
        "tiny learners": _details(by_learner, parts["tiny"], _FIGURES),
    }


def _missing(results: Results) -> str:
    """Say which cells the tables lack, so that a study that was stopped cannot pass for whole."""
    names = [name.partition(": ")[2] for name in CELLS if name not in results]
    text = f"These cells have no result, and count in no figure: {'; '.join(names)}."
    return textwrap.fill(text, 100) if names else "Every cell has been run."


def _summary(title: str, some: list[Case], method: str = "default") -> list[str]:
    some = [case for case in some if f"false alarms: {method}" in case.figures]
    compared = (method, "corrected-t") if method == "default" else (method,)
    worst = []
    for figure in NOMINAL:
        pick = np.nanmax if figure == "false alarms" else np.nanmin
        worst.append(_side_by_side([pick([_value(c, figure, m) for c in some]) for m in compared]))
    lost = f"{100 * power_lost(some):.1f}" if method == "default" else "–"
    return [title, str(len(some)), *worst, lost]


def _details(header: list[str], some: list[Case], figures: list[str]) -> str:
    def cell(case: Case, figure: str) -> str:
        if f"{figure}: default" not in case.figures or (figure == "power" and not case.has_gap):
            return "–"
        return _side_by_side([_value(case, figure, m) for m in ("default", "corrected-t")])

    rows = [[*case.labels, *(cell(case, figure) for figure in figures)] for case in some]
    return markdown([*header, *(figure.capitalize() for figure in figures)], rows)


def _value(case: Case, figure: str, method: str) -> float:
    return case.figures.get(f"{figure}: {method}", [math.nan])[0]


def _side_by_side(shares: list[float]) -> str:
    return f"{100 * shares[0]:.1f}" + "".join(f" ({100 * share:.1f})" for share in shares[1:])
