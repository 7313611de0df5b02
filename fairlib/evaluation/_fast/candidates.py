"""Score all candidates of a plan on one inner split, and choose a winner from all splits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from fairlib.evaluation._fast.plan import Branch, Family, Plan
from fairlib.evaluation.jobs import cause
from fairlib.evaluation.models.fitting import Failure, Setting, fit
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.seeds import global_seed

ScoreOrCause = float | str  # a candidate's score, or why it has none
Numbered = Iterator[tuple[int, ScoreOrCause]]


def score_candidates(rows: Rows, plan: Plan, train: NDArray, test: NDArray) -> list[ScoreOrCause]:
    """Every candidate's result on one inner split."""
    with global_seed(int(test[0])):
        results = dict(_descend(plan.root, rows.take(train), rows.take(test)))
    return [results[number] for number in range(len(plan.settings))]


def choose(
    plan: Plan, by_split: Sequence[list[ScoreOrCause]], strict: bool
) -> tuple[Setting, list[Failure]]:
    """The first candidate with the best mean, and those that failed. `strict` allows no failure."""
    failures, complete, scores = [], [], []
    for setting, results in zip(plan.settings, zip(*by_split, strict=True), strict=True):
        causes = [result for result in results if isinstance(result, str)]
        if causes and strict:
            raise ValueError(f"the candidate {setting} failed with {causes[0]}")
        if causes or np.isnan(sum(results)):
            failures.append((setting, causes[0] if causes else "its score is NaN"))
        else:
            complete.append(setting)
            scores.append(results)
    if not complete:
        raise ValueError(f"every candidate of the search failed; the first: {failures[0][1]}")
    return complete[np.mean(scores, axis=1).argmax()], failures


def _descend(branch: Branch, train: Rows, test: Rows) -> Numbered:
    for family in branch.families.values():
        yield from _score_family(family, train, test)
    for below in branch.branches.values():
        yield from _score_branch(below, train, test)


def _score_branch(branch: Branch, train: Rows, test: Rows) -> Numbered:
    before = _global_random_state()
    try:
        prepared = _transform(branch.step, train, test)
    except Exception as error:
        yield from ((number, cause(error)) for number in branch.candidates)
        return
    if len(branch.candidates) == 1 or _global_random_state() == before:
        yield from _descend(branch, *prepared)
        return
    # The step drew from NumPy's global generator, so each candidate needs a fit of its own.
    first, *others = branch.candidates
    yield from _descend(_only(branch, first), *prepared)
    del prepared
    for number in others:
        yield from _score_branch(_only(branch, number), train, test)


def _transform(step: Any, train: Rows, test: Rows) -> tuple[Rows, Rows]:
    step, train, test = clone(step), train.copy(), test.copy()
    if hasattr(step, "fit_transform"):
        X = step.fit_transform(train.X, train.y)
    else:
        X = step.fit(train.X, train.y).transform(train.X)
    return train.with_X(X), test.with_X(step.transform(test.X))


def _score_family(family: Family, train: Rows, test: Rows) -> Numbered:
    left, metric = dict(family.models), family.metric
    if family.shortcut and len(left) > 1 and metric.from_predictions:
        numbers, models = list(left), list(left.values())
        # If the shortcut fails, fitting one by one below shows which candidates are at fault.
        with suppress(Exception):
            method = metric.method(models[0])
            for position, prediction in family.shortcut.predict(models, train, test.X, method):
                yield numbers[position], metric.score(prediction, test.y, test.weights)
                del left[numbers[position]]
    for number, model in left.items():
        try:
            yield number, metric.score_model(fit(model, train.copy()), test.copy())[0]
        except Exception as error:
            yield number, cause(error)


def _only(branch: Branch, number: int) -> Branch:
    """The path of one candidate through a branch."""
    branches = {k: _only(b, number) for k, b in branch.branches.items() if number in b.candidates}
    families = {
        key: Family(None, family.metric, {number: family.models[number]})
        for key, family in branch.families.items()
        if number in family.models
    }
    return Branch(branch.step, branches, families, [number])


def _global_random_state() -> tuple:
    state: Any = np.random.get_state()
    return state[1].tobytes(), *state[2:]
