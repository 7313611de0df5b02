"""Every number in a lesson's prose is in its verified output, or is declared."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from nbformat import NotebookNode

from fairlib.authoring.labels import SOLUTION_REGION, grade_id
from tools.guards.lesson import GuardedLesson, rendered
from tools.printed import NUMBER, output_text

_PERCENT = re.compile(r"(?:\s*(?:to|and|or|[-–,])\s*[-+−]?[\d.]+)*[\s$]*(?:%|per ?cent|points?\b)")
_DECLARATION = re.compile(r"<!--\s*(?:inputs|cited):(.*?)-->", re.DOTALL)
_NOT_RESULTS = re.compile(
    r"\b(?:lessons?|exercises?|sections?)\s+\d+(?:\.\d+)?(?:(?:, | and | to |–)\d+\b(?!\.\d))*"
    r"|https?://\S+|\b10\.\d{4,}/\S+",
    re.IGNORECASE,
)
_HEADING_NUMBER = re.compile(r"^(#+ +)\d+(?:\.\d+)*\b", re.MULTILINE)


def value(number: str) -> Decimal:
    return Decimal(number.replace("−", "-").replace(",", ""))


def values_in(text: str) -> set[Decimal]:
    return {value(number) for number in NUMBER.findall(text)}


def unverified(markdown: str, printed: set[Decimal]) -> list[str]:
    """Return the numbers of a Markdown cell that are neither among `printed` nor declared."""
    declared = values_in(" ".join(_DECLARATION.findall(markdown)))
    text = _prose(markdown)
    missing = []
    for number in NUMBER.finditer(text):
        scales = (1, 100) if _PERCENT.match(text, number.end()) else (1,)
        known = (other * scale for other in printed | declared for scale in scales)
        if not _is_exempt(number[0]) and not _is_among(number[0], known):
            missing.append(number[0])
    return list(dict.fromkeys(missing))


def _prose(markdown: str) -> str:
    page = rendered(_HEADING_NUMBER.sub(r"\1", markdown))
    for code in page(["code", "pre"]):
        code.clear()
    alt_texts = [str(image.get("alt", "")) for image in page("img")]
    text = " ".join([page.get_text(" "), *alt_texts])
    text = text.replace("{,}", ",").replace(r"\%", "%")
    return _NOT_RESULTS.sub(" ", re.sub(r"\\[A-Za-z]+|\\[,;!]", " ", text))


def _is_exempt(number: str) -> bool:
    digits = number.lstrip("-+−")
    return digits.isdigit() and (int(digits) <= 12 or 1900 <= int(digits) <= 2099)


def _is_among(number: str, known: Iterable[Decimal]) -> bool:
    """A value counts if it rounds to `number`. Prose may drop a sign, but not turn it round."""
    quoted = value(number)
    half_unit = Decimal("0.5").scaleb(int(quoted.as_tuple().exponent))
    signed = number[0] in "-+−"
    return any(abs((other if signed else abs(other)) - quoted) <= half_unit for other in known)


def _printed(cells: Iterable[NotebookNode]) -> set[Decimal]:
    return values_in(" ".join(output_text(output) for cell in cells for output in cell.outputs))


def prose_numbers_are_verified(lesson: GuardedLesson) -> Iterator[str]:
    code = [cell for _, cell in lesson.cells("code")]
    on_the_page = _printed(cell for cell in code if not grade_id(cell))
    with_answers = _printed(code)
    for place, cell in lesson.cells("markdown"):
        # A model answer may quote the solutions' output: the learner's copy has neither.
        printed = with_answers if SOLUTION_REGION.search(cell.source) else on_the_page
        if missing := unverified(cell.source, printed):
            yield (
                f"{place}: no lesson cell prints {' '.join(missing)}; print it, "
                "or declare it with <!-- inputs: ... --> or <!-- cited: ... -->"
            )
