"""Time `evaluate` beside `cross_val_score`: python -m benchmarks.evaluation --help"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from time import perf_counter, process_time, sleep
from typing import Any

import joblib
import numpy as np
import psutil
from sklearn.base import clone
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

import fairlib as fl
from benchmarks.evaluation_cases import CASES, Case

RESULTS = Path(__file__).parent / "results"
SECONDS_OF_REPEATS = 6.0


def theirs(case: Case, data: tuple, setting: str, run: Callable = cross_val_score) -> Any:
    """scikit-learn with cores for the "outer" or "inner" loop, and perhaps "memory"."""
    model = clone(case.model)
    with TemporaryDirectory() as cache:
        if "inner" in setting:
            model.set_params(n_jobs=-1)
        if "memory" in setting:
            model.set_params(estimator__memory=cache)
        return run(model, *data, cv=case.folds, n_jobs=-1 if "outer" in setting else None)


def ours(case: Case, data: tuple) -> fl.Scores:
    return fl.evaluate({"model": case.model}, *data, folds=case.folds)


def seconds(call: Callable) -> float:
    # On one core CPU time is the whole cost, and other jobs on the machine hardly change it.
    clock = process_time if joblib.cpu_count() == 1 else perf_counter
    started = clock()
    call()
    return clock() - started


def compare_answers(case: Case, data: tuple) -> None:
    """Fail unless scores and chosen settings are equal. This also starts and warms the workers."""
    expected = theirs(case, data, "outer", partial(cross_validate, return_estimator=True))
    scores = fl.evaluate({"model": case.model}, *data, folds=case.folds, n_jobs=-1)
    np.testing.assert_array_equal(scores["model"], expected["test_score"])
    if scores.choices:
        chosen = [search.best_params_ for search in expected["estimator"]]
        np.testing.assert_equal(scores.choices["model"], chosen)


def measure(case: Case) -> dict[str, Any]:
    data = case.data()
    compare_answers(case, data)
    settings = ["one core"]
    if joblib.cpu_count() > 1:
        settings += ["outer", "inner"] if hasattr(case.model, "cv") else ["outer"]
    times = {setting: seconds(partial(theirs, case, data, setting)) for setting in settings}
    if isinstance(getattr(case.model, "estimator", None), Pipeline):
        cached = f"{min(times, key=times.__getitem__)}, memory"
        times[cached] = seconds(partial(theirs, case, data, cached))
    best = min(times, key=times.__getitem__)
    pairs = [(times[best], seconds(partial(ours, case, data)))]
    while len(pairs) < 9 and np.sum(pairs) < SECONDS_OF_REPEATS * (2 if len(pairs) < 2 else 1):
        pairs.append(
            (seconds(partial(theirs, case, data, best)), seconds(partial(ours, case, data)))
        )
    their_time, our_time = np.min(pairs, axis=0).round(4).tolist()
    result = {"setting": best, "theirs": their_time, "ours": our_time, "runs": len(pairs)}
    if case.section == "sizes":
        result |= {"their_mb": peak_mb(case, best), "our_mb": peak_mb(case, "ours")}
    return result


def peak_mb(case: Case, setting: str) -> int:
    """The most resident memory of a fresh process and its workers, less file-backed pages.

    Libraries' code is mapped into every worker, and would otherwise be counted once for each.
    """
    command = [sys.executable, "-m", "benchmarks.evaluation", "--once", setting, case.name]
    peak = 0
    with psutil.Popen(command) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [p.memory_info() for p in (process, *process.children(True))]
                peak = max(peak, sum(m.rss - getattr(m, "shared", 0) for m in family))
            sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return round(peak / 1e6)


def report(results: dict[str, dict[str, Any]]) -> str:
    """Markdown tables, as in docs/benchmarks.md."""
    lines, nested = [], []
    memory = ["scikit-learn MB", "`evaluate` MB"]
    extras = {"named": ["Target"], "other": [], "unseen": [], "sizes": memory}
    for section, extra in extras.items():
        header = ["Work", "scikit-learn (setting)", "`evaluate`", "Speed-up", *extra]
        rows = [header, ["---"] * len(header)]
        for name, result in results.items():
            case, ratio = CASES[name], result["theirs"] / result["ours"]
            if case.section != section:
                continue
            times = [f"{result['theirs']:.3f} s ({result['setting']})", f"{result['ours']:.3f} s"]
            rows.append([name, *times, f"{ratio:.2f}x"])
            if case.target:
                rows[-1].append(f"{case.target}x{', missed' * (ratio < case.target)}")
            if section == "sizes":
                rows[-1] += [str(result["their_mb"]), str(result["our_mb"])]
            elif hasattr(case.model, "cv"):
                nested.append(ratio)
        lines += [f"| {' | '.join(row)} |" for row in rows] + [""]
    if nested:
        lines.append(
            f"Geometric mean of {len(nested)} nested searches: {geometric_mean(nested):.2f}x"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="measure only rows whose name has one of these")
    parser.add_argument("--resume", action="store_true", help="keep the rows already measured")
    parser.add_argument("--one-core", action="store_true", help="compare CPU time, with no workers")
    parser.add_argument("--once", metavar="SETTING", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one_core:
        os.environ["LOKY_MAX_CPU_COUNT"] = "1"
        threadpool_limits(1)
    if options.once:
        case = CASES[options.words[0]]
        run = ours if options.once == "ours" else partial(theirs, setting=options.once)
        run(case, case.data())
        return
    path = RESULTS / ("evaluation_one_core.json" if options.one_core else "evaluation.json")
    keep = (options.resume or options.words) and path.exists()
    results = json.loads(path.read_text()) if keep else {}
    for name, case in CASES.items():
        wanted = not options.words or any(word in name for word in options.words)
        if wanted and not (options.resume and name in results):
            print(name, file=sys.stderr)
            results[name] = measure(case)
            path.write_text(json.dumps(results, indent=1) + "\n")
    print(report(results))


if __name__ == "__main__":
    main()
