"""Run a long study cell by cell, keep its results, and copy its tables into the docs."""

import argparse
import json
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from fairlib.simulation import Estimate

RESULTS = Path(__file__).parent / "results"
DOCS = Path(__file__).parent.parent / "docs"

Cell = Callable[[int], Mapping[str, Estimate]]
Figures = dict[str, list[float]]  # name -> [value, Monte Carlo error]
Results = dict[str, Figures]


def load(study: str) -> Results:
    """Give the cells finished so far."""
    path = RESULTS / f"{study}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def run_missing(study: str, cells: Mapping[str, Cell], redo: str | None, n_jobs: int) -> Results:
    """Run the cells that have no result, saving after each so that a stop loses at most one."""
    results = load(study)
    for name, cell in cells.items():
        if name in results and (redo is None or redo not in name):
            continue
        started = time.process_time()
        with threadpool_limits(1):
            figures = cell(n_jobs)
        results[name] = {k: [round(e.value, 6), round(e.mc_error, 6)] for k, e in figures.items()}
        text = json.dumps({key: results[key] for key in cells if key in results}, indent=1)
        draft = RESULTS / f"{study}.part"
        draft.write_text(re.sub(r"\[\s+(\S+)\s+(\S+)\s+]", r"[\1 \2]", text) + "\n", "utf-8")
        draft.replace(draft.with_suffix(".json"))
        print(
            f"{name}: {time.process_time() - started:.0f} CPU seconds in this process", flush=True
        )
    return {name: results[name] for name in cells if name in results}


def with_tables(page: str, tables: Mapping[str, str]) -> str:
    """Put each table between its ``<!-- table: name -->`` and ``<!-- end -->`` in a page."""
    for name, table in tables.items():
        before, marker, rest = page.partition(f"<!-- table: {name} -->\n")
        page = before + marker + table + "\n" + rest[rest.index("<!-- end -->") :]
    return page


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lay out a table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def percent(figures: Figures, name: str) -> str:
    """Show a share and its Monte Carlo error in per cent, or a dash if it was not measured."""
    return "{:.1f} ±{:.1f}".format(*(100 * x for x in figures[name])) if name in figures else "–"


def main(
    study: str, cells: Mapping[str, Cell], page: str, tables: Callable[[Results], dict[str, str]]
) -> None:
    """Finish a study and bring its page up to date."""
    parser = argparse.ArgumentParser(description=f"Finish the {study} study; update docs/{page}.")
    parser.add_argument(
        "--redo", metavar="TEXT", help="run again the cells with TEXT in their name"
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes; the results are the same")
    options = parser.parse_args()
    results = run_missing(study, cells, options.redo, options.jobs)
    path = DOCS / page
    path.write_text(with_tables(path.read_text(encoding="utf-8"), tables(results)), "utf-8")
