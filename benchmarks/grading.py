"""`fairlib grade` against stock `nbgrader autograde` on lesson 03, and its growth with the class.

Both sides get the same made-up class and the same cores, and are timed as whole commands. Stock
nbgrader runs as one process for each core, with its default preprocessors and no sandbox. Its
handout is made beforehand and it writes no feedback; ours does both on the clock.
"""

import argparse
import contextlib
import csv
import os
import random
import re
import subprocess
import sysconfig
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import joblib
import nbformat
from nbgrader.api import Gradebook

from fairlib.authoring.assignment import Assignment, load_assignment
from fairlib.course.folder import Course
from fairlib.grading import demo_class

LESSON = "03_corrected_error"
ENVIRONMENT = {
    **os.environ,
    "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
}


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak rise in `memory_in_use`


def measure(commands: list[list[str]], folder: Path) -> Run:
    """Run the commands side by side."""
    began, idle, peak = time.perf_counter(), memory_in_use(), 0
    with tempfile.TemporaryFile() as log:
        running = [
            subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log)
            for command in commands
        ]
        for process in running:
            while process.poll() is None:
                peak = max(peak, memory_in_use() - idle)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
            if process.returncode:
                log.seek(0)
                raise SystemExit(f"{process.args} failed:\n{log.read().decode()[-3000:]}")
    return Run(time.perf_counter() - began, peak / 1e6)


def memory_in_use() -> int:
    """Bytes that all the machine's processes hold, with the sandboxes' folders in memory."""
    sizes = re.findall(r"(?m)^(?:AnonPages|Shmem): +(\d+) kB", Path("/proc/meminfo").read_text())
    return 1024 * sum(map(int, sizes))


def write_class(assignment: Assignment, folder: Path, students: int, cores: int) -> None:
    """Right, wrong and blank answers in undamaged notebooks, in one group for each core."""
    rng = random.Random(0)
    for number in range(students):
        path = folder / "submitted" / f"g{number % cores}-{number:03}" / LESSON / f"{LESSON}.ipynb"
        path.parent.mkdir(parents=True)
        nbformat.write(demo_class.attempt(assignment, rng), path)


def run_ours(folder: Path) -> tuple[Run, dict[str, float]]:
    run = measure([["fairlib", "grade", "submitted", "--out", "ours"]], folder)
    with (folder / "ours" / "grades.csv").open(encoding="utf-8") as file:
        return run, {row["student"]: float(row["score"]) for row in csv.DictReader(file)}


def run_stock(assignment: Assignment, folder: Path, cores: int) -> tuple[Run, dict[str, float]]:
    (folder / "source" / LESSON).mkdir(parents=True)
    nbformat.write(assignment.master, folder / "source" / LESSON / f"{LESSON}.ipynb")
    measure([["nbgrader", "generate_assignment", LESSON]], folder)
    autograde = ["nbgrader", "autograde", LESSON, "--student"]
    run = measure([[*autograde, f"g{group}-*"] for group in range(cores)], folder)
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as book:
        return run, {s.student.id: s.score for s in book.assignment_submissions(LESSON)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30, help="in the class that both grade")
    parser.add_argument("--large", type=int, nargs="*", default=[100, 300], help="more class sizes")
    arguments = parser.parse_args()
    assignment, cores = load_assignment(Course.shipped(), LESSON), joblib.cpu_count()
    print(f"{LESSON}, {cores} cores, sandbox on\n")
    print("| Grader | Submissions | Seconds | Seconds for each one more | Peak memory, MB |")
    print("|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        runs, before = {}, None
        for size in (arguments.students, *arguments.large):
            write_class(assignment, Path(scratch, str(size)), size, cores)
            run, _ = runs[size] = run_ours(Path(scratch, str(size)))
            slope = (run.seconds - runs[before][0].seconds) / (size - before) if before else None
            each = "" if slope is None else f"{slope:.2f}"
            cells = f"{size} | {run.seconds:.1f} | {each} | {run.megabytes:.0f}"
            print(f"| `fairlib grade` | {cells} |", flush=True)
            before = size
        size = arguments.students
        stock, stock_marks = run_stock(assignment, Path(scratch, str(size)), min(cores, size))
    ours, marks = runs[size]
    print(
        f"| stock `nbgrader autograde` | {size} | {stock.seconds:.1f} | | {stock.megabytes:.0f} |"
    )
    same = sum(marks[student] == stock_marks.get(student) for student in marks)
    print(f"\nAt {size} submissions: {stock.seconds / ours.seconds:.1f} times faster than stock.")
    print(f"The same mark for {same} of {size}, from {min(marks.values()):g} to ", end="")
    print(f"{max(marks.values()):g} points.")
    if same < size:
        raise SystemExit("The marks differ.")


if __name__ == "__main__":
    main()
