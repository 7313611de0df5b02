"""A comparison as a table, in natural units."""

from fairlib.comparison.pair import COLUMNS, metric_label
from fairlib.comparison.verdicts import Verdicts
from fairlib.evaluation.scores import POOLED_NOTE, Scores
from fairlib.evaluation.uncertainty import doubt_about_score
from fairlib.stats.display import ResultTable, number


def tabulate(table: Verdicts) -> ResultTable:
    """Show all rows, the test, and the reason for any verdict that could surprise."""
    scores, places = table.scores, table.decimals
    means = {name: number(scores.metric.natural(scores.mean(name)), places) for name in scores}
    notes = [f"SE and p: {table.test}.", *[POOLED_NOTE] * scores.pooled]
    if table.baseline is None:
        header: tuple[str, ...] = ("", *COLUMNS)
        labels = [f"{row.model} minus {row.against}" for row in table.rows]
        rows = [(label, *row.cells(places)) for label, row in zip(labels, table.rows, strict=True)]
        notes.insert(0, f"Means: {', '.join(f'{name} {mean}' for name, mean in means.items())}.")
    else:
        header = ("", "mean", *COLUMNS)
        labels = [str(row.model) for row in table.rows]
        rows = [(str(table.baseline), means[table.baseline], "", "", "", "", "baseline", "")]
        rows += [(str(row.model), means[row.model], *row.cells(places)) for row in table.rows]
    if table.margin is not None:
        notes.append(f"Equivalent: shown to lie within ±{table.margin:g}.")
    if any(row[-1] for row in rows):
        notes.append("Detectable: the true gap that this test, run alone, finds 80% of the time.")
    else:
        header, rows = header[:-1], [row[:-1] for row in rows]
    for label, row in zip(labels, table.rows, strict=True):
        notes += [f"{label}: {row.reason}."] if row.reason else []
    if table.requested_test == "auto":
        notes += _notes_on_models(scores)
    folds = scores.folds
    title = f"{metric_label(scores.metric)}, {folds.describe()}, {folds.n_rows} rows"
    return ResultTable(title, rows, header, notes)


def _notes_on_models(scores: Scores) -> list[str]:
    """Any mean that misleads, what was chosen for the user, and what each search was tuned for."""
    doubts = {
        name: doubt_about_score(scores.held_out(name), "auto") for name in scores if scores.pooled
    }
    chosen = list(scores.defaults)
    for name in scores.choices:
        metric = scores.tuned_for(name)
        if not any(repr(name) in sentence and metric in sentence for sentence in chosen):
            chosen.append(f"Tuning in {name!r} uses {metric}.")
    return [f"{name}: {doubt}." for name, doubt in doubts.items() if doubt] + [
        " ".join(chosen)
    ] * bool(chosen)
