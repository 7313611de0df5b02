"""A comparison as a paragraph for a paper, in natural units."""

import math
import textwrap

import numpy as np

from fairlib.comparison.pair import PairVerdict, metric_label
from fairlib.comparison.verdicts import Verdicts
from fairlib.evaluation import Metric
from fairlib.evaluation.fold_scores import FoldScores
from fairlib.stats.display import WIDTH, number, p_phrase


class Paragraph(str):
    """Plain text that a notebook shows as it is, not as a quoted string."""

    def __repr__(self) -> str:
        return str(self)


def write_report(table: Verdicts) -> Paragraph:
    """State the design, each estimate, each verdict, and what they do and do not mean."""
    scores, places = table.scores, table.decimals
    account = scores.account(table.requested_test)
    weighted = "weighted " * (getattr(scores, "sample_weight", None) is not None)
    family = "all pairs" if table.baseline is None else f"each model against {table.baseline}"
    count, article = len(table.rows), "the " * table.test[0].islower()
    sentences = [
        f"We compared {len(scores)} models by {weighted}{metric_label(scores.metric)} on "
        f"{account.method}.",
        *scores.defaults,
        *account.notes,
        *(_model_sentence(table, name) for name in scores),
        f"We tested {family} with {article}{table.test}, two-sided at 5%"
        + f", with Holm's adjustment of the p-values for {count} comparisons" * (count > 1)
        + "; a gap also had to exceed two standard errors.",
        *(_verdict_sentence(row, places) for row in table.rows),
        account.meaning,
    ]
    text = " ".join(sentences)
    return Paragraph(textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False))


def _span(metric: Metric, ends: tuple[float, float], places: int, *, signed: bool = False) -> str:
    low, high = (number(end, places, signed=signed) for end in sorted(map(metric.natural, ends)))
    return f"95% interval {low} to {high}" if np.isfinite(ends).all() else "no error estimate"


def _model_sentence(table: Verdicts, name: str) -> str:
    scores, places, test = table.scores, table.decimals, table.requested_test
    values, metric, sd = scores[name], scores.metric, scores.sd(name)
    facts = [] if sd is None else [f"sd over {scores.one_score_per}s {number(sd, places)}"]
    doubt = scores.doubt(name, test)
    facts.append(doubt or _span(metric, scores.interval(name, test=test), places))
    mean = number(metric.natural(scores.mean(name)), places)
    sentence = f"{name} scored {mean} ({('; ' if doubt else ', ').join(facts)})."
    if not isinstance(scores, FoldScores) or name not in scores.choices:
        return sentence
    wins = list(scores.wins(name).items())
    listed = [f"{setting} in {count}" for setting, count in wins[:3]]
    if wins[3:]:
        listed.append(f"other settings in {sum(count for _, count in wins[3:])}")
    return (
        f"{sentence} It was tuned for {scores.tuned_for(name)} inside each training set "
        f"(nested cross-validation); of {len(values)} splits, the search chose {'; '.join(listed)}."
    )


def _verdict_sentence(row: PairVerdict, places: int) -> str:
    d = row.difference
    gap = f"gap {number(row.metric.natural(d.gap), places, signed=True)}"
    claims = {
        "undecided": f"{row.model} against {row.against} is undecided",
        "no verdict": f"{row.model} against {row.against} has no verdict",
        "equivalent": f"{row.model} is equivalent to {row.against} within ±{d.margin}",
    }
    claim = claims.get(row.verdict, f"{row.model} is {row.verdict} than {row.against}")
    facts = [gap]
    if d.has_error:
        interval = _span(row.metric, d.confidence_interval(), places, signed=True)
        facts += [f"unadjusted {interval}", p_phrase(row.p_adjusted)]
    if row.verdict == "equivalent" and row.equivalence_p_adjusted is not None:
        facts.append(f"two one-sided tests {p_phrase(row.equivalence_p_adjusted)}")
    sentence = f"{claim} ({', '.join(facts)}{'; ' * bool(row.reason)}{row.reason})"
    if row.verdict == "undecided" and math.isfinite(d.smallest_detectable_gap):
        smallest = number(d.smallest_detectable_gap, places)
        sentence += f": that is no sign of equality, as a gap below {smallest} is easily missed"
    return sentence + "."
