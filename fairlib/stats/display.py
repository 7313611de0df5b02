"""The text and HTML forms that all results share."""

import html
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

WIDTH = 90


def decimals_for(size: float, error: float = 0.0) -> int:
    """Decimals that show four figures of a score of this size, and two of its error."""
    decimals = 4 - math.ceil(round(math.log10(abs(size)), 9)) if size else 4
    if 0 < error < math.inf:
        decimals = max(decimals, 1 - math.floor(round(math.log10(error), 9)))
    return max(decimals, 0)


def number(value: float, decimals: int, *, signed: bool = False) -> str:
    """Format a value so that the last bits of a float never change the text."""
    steady = float(f"{value:.10g}")
    style = ".3e" if decimals > 9 or abs(steady) >= 1e10 else f".{decimals}f"
    return format(steady, ("+z" if signed else "z") + style)


def p_text(p_value: float) -> str:
    """Format a p-value to three decimals."""
    return "<0.001" if p_value < 0.001 else number(p_value, 3)


def p_phrase(p_value: float) -> str:
    """Write "p = 0.012" or "p < 0.001"."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_text(p_value)}"


def listed(items: Iterable[object]) -> str:
    """Write "a", "a and b" or "a, b and c"."""
    words = [str(item) for item in items]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


class Verbatim(str):
    """Text that a notebook shows as it is, not as a quoted string."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class ResultTable:
    """What a result shows: a title, a table of text, and below it notes and headed lists."""

    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    notes: Sequence[str] = ()
    lists: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def text(self) -> str:
        """Lay the table and its notes out in at most 90 columns."""
        notes = [textwrap.fill(note, WIDTH, subsequent_indent="  ") for note in self.notes]
        notes += ["\n  ".join([f"{heading}:", *items]) for heading, items in self.lists.items()]
        return "\n".join([textwrap.fill(self.title, WIDTH), *self._lines(), *notes])

    def _lines(self) -> list[str]:
        table = [self.header, *self.rows] if self.header else self.rows
        label_width, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        label_width = min(label_width, max(WIDTH - sum(widths) - 2 * len(widths), 0))
        align = str.rjust if self.header else str.ljust
        lines = []
        for label, *cells in table:
            if len(label) > label_width:  # a long name gets a line to itself
                lines.extend(textwrap.wrap(label, WIDTH))
                label = ""
            lines.append("  ".join([label.ljust(label_width), *map(align, cells, widths)]).rstrip())
        return lines

    def html(self) -> str:
        """Give the same content as an HTML table, with all text escaped."""
        head = "".join(f'<th scope="col">{_escape(cell)}</th>' for cell in self.header)
        body = "".join(
            f'<tr><th scope="row">{_escape(label)}</th>'
            + "".join(f"<td>{_escape(cell)}</td>" for cell in cells)
            + "</tr>"
            for label, *cells in self.rows
        )
        notes = "".join(f"<p>{_escape(note)}</p>" for note in self.notes)
        for heading, items in self.lists.items():
            bullets = "".join(f"<li>{_escape(item)}</li>" for item in items)
            notes += f"<p>{_escape(heading)}:</p><ul>{bullets}</ul>"
        return (
            f"<div><p><strong>{_escape(self.title)}</strong></p>"
            '<table style="margin-left:0">'
            + (f"<thead><tr>{head}</tr></thead>" if head else "")
            + f"<tbody>{body}</tbody></table>{notes}</div>"
        )


def _escape(text: str) -> str:
    # MathJax typesets between two dollar signs, unless an element stands between them.
    return html.escape(text).replace("$", "<span>$</span>")


class Displayed:
    """Base of results that print as text and show as HTML in a notebook."""

    def _table(self) -> ResultTable:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
