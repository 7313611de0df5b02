"""A pytest plugin: nbval names the numbers that moved, and in CI a skipped test fails the run."""

import os
from collections.abc import Generator
from typing import Any

import pytest
from nbformat import NotebookNode
from nbval.plugin import IPyNbCell, coalesce_streams

from tools.execution import stored_outputs
from tools.printed import moved_numbers, output_text


def pytest_itemcollected(item: pytest.Item) -> None:
    if isinstance(item, IPyNbCell):
        if item.cell.outputs:
            # A learner's copy shows outputs in cells with no number, which nbval would not compare.
            item.cell.execution_count = item.cell.execution_count or item.cell_num + 1
        compare = item.compare_outputs
        # Live widgets are never stored, so they are left out of the comparison too.
        item.compare_outputs = lambda new, old: compare(stored_outputs(new), old)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, pytest.TestReport]:
    report = yield
    if report.failed and isinstance(item, IPyNbCell) and item.cell.execution_count:
        report.longrepr = "\n".join([*_moves(item), str(report.longrepr)])
    return report


def _moves(item: IPyNbCell) -> list[str]:
    from fairlib.authoring.labels import describe_cell  # loads scikit-learn: only on a failure

    if any(output.output_type == "error" for output in item.test_outputs or []):
        return []
    place = describe_cell(item.parent.nb.cells.index(item.cell), item.cell)
    old, new = _text(item.cell.outputs), _text(stored_outputs(item.test_outputs or []))
    return [f"{item.path.stem}: {place}: {move}" for move in moved_numbers(old, new)]


def _text(outputs: list[NotebookNode]) -> str:
    return "\n".join(map(output_text, coalesce_streams(outputs)))


def pytest_sessionfinish(session: pytest.Session) -> None:
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") == "true" and terminal and terminal.stats.get("skipped"):
        terminal.write_line("\nIn CI every test must run, and some were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
