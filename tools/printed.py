"""The text and the numbers that a cell printed."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from bs4 import BeautifulSoup
from nbformat import NotebookNode

# A dash is a sign unless a term stands right before it, as in "k-1" or "0.2-0.4".
NUMBER = re.compile(
    r"(?:(?<![\w)\]}%])[-+−])?(?<![A-Za-z\d.])"
    r"(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
)


def output_text(output: NotebookNode) -> str:
    """All that a reader can read in one output."""
    data = output.get("data", {})
    html = BeautifulSoup(data.get("text/html", ""), "html.parser").get_text(" ")
    texts = [data.get(f"text/{kind}", "") for kind in ("plain", "markdown", "latex")]
    return "\n".join([output.get("text", ""), html, *texts])


def moved_numbers(old: str, new: str) -> list[str]:
    """Say which numbers of a text changed, each change once."""
    return list(dict.fromkeys(_moves(NUMBER.findall(old), NUMBER.findall(new))))


def _moves(old: list[str], new: list[str]) -> Iterator[str]:
    if len(old) == len(new):
        yield from (f"was {a}, now {b}" for a, b in zip(old, new, strict=True) if a != b)
        return
    for kind, i, j, m, n in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield f"was {' '.join(old[i:j]) or 'absent'}, now {' '.join(new[m:n]) or 'absent'}"
