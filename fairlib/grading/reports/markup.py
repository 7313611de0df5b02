"""Markdown and mathematics as HTML that needs no script and no network."""

import html
import re
from functools import cache
from typing import Any
from xml.etree.ElementTree import tostring

import jinja2
import mistune
from latex2mathml.converter import convert_to_element

MAX_FORMULA_CHARACTERS = 5_000
# A few nested macros expand to gigabytes.
_DEFINES_MACRO = re.compile(r"\\(def|let|(re)?new\w+|DeclareMathOperator)\b")
# LaTeX can also ask for links, styles and sizes, with which a formula could cover the page.
_HARMLESS_ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "largeop"),
    *("mathvariant", "movablelimits", "stretchy"),
}
_SMALL_LENGTH = re.compile(r"[0-2](\.\d+)?(em)?")
# Jupyter also typesets `\(..\)`, `\[..\]`, bare environments, and `$$..$$` within a paragraph.
_OTHER_DELIMITERS = (
    r"\\\\?\((?P<in_line>.{1,500}?)\\\\?\)"
    r"|\\\\?\[(?P<displayed>[\s\S]{1,2000}?)\\\\?\]"
    r"|(?P<environment>\\begin\{(?P<kind>[a-z]+\*?)\}[\s\S]{1,2000}?\\end\{(?P=kind)\})"
)


def student_html(markdown: str) -> str:
    """Render text that we cannot trust: HTML in it is shown as it was typed.

    Examples
    --------
    >>> student_html("*so* <script>")
    '<div><p><em>so</em> &lt;script&gt;</p></div>'
    """
    try:
        return _one_block(str(_markdown(escape=True)(markdown)))
    except RecursionError:
        return _one_block(f"<pre>{html.escape(markdown)}</pre>")


@cache
def lesson_html(markdown: str) -> str:
    """Render the lesson's own text, which may hold HTML."""
    return _one_block(str(_markdown(escape=False)(markdown)))


def render_page(template: str, **content: Any) -> bytes:
    """Fill in a file of `templates/`. All text is escaped, unless the template says otherwise."""
    return _templates().get_template(template).render(content).encode(errors="replace")


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("fairlib.grading.reports"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["points"] = "{:g}".format
    templates.filters["student_html"] = student_html
    return templates


def _one_block(rendered: str) -> str:
    """One line in a <div> survives the Markdown pass that formgrader makes over every cell."""
    return "<div>" + re.sub(r"[\r\n]", "&#10;", rendered.strip()) + "</div>"


@cache
def _markdown(escape: bool) -> mistune.Markdown:
    markdown = mistune.create_markdown(renderer=_Renderer(escape), plugins=["math", "table"])
    markdown.inline.register("formula", _OTHER_DELIMITERS, _parse_formula, before="escape")
    return markdown


def _parse_formula(parser: Any, found: re.Match[str], state: Any) -> int:
    kind = "inline_math" if found["in_line"] else "block_math"
    latex = found["in_line"] or found["displayed"] or found["environment"]
    state.append_token({"type": kind, "raw": latex})
    return found.end()


class _Renderer(mistune.HTMLRenderer):
    def inline_math(self, text: str) -> str:
        return _mathml(text, "inline")

    def block_math(self, text: str) -> str:
        return _mathml(text, "block")

    def image(self, text: str, url: str, title: Any = None) -> str:
        if url.startswith(("data:image/png;", "data:image/jpeg;")):
            return super().image(text, url, title)
        return html.escape(f"[picture: {url}]")


def _mathml(latex: str, display: str) -> str:
    """Typeset a formula, or show its source if that cannot be done."""
    as_typed = f"<code>{html.escape(latex)}</code>"
    if len(latex) > MAX_FORMULA_CHARACTERS or _DEFINES_MACRO.search(latex):
        return as_typed
    try:
        # The library's `convert` unescapes its result, so `\text{<script>}` would become a tag.
        formula = convert_to_element(latex, display=display)
        for element in formula.iter():
            element.text = html.unescape(element.text or "")
            element.attrib = {
                name: value
                for name, value in element.attrib.items()
                if name in _HARMLESS_ATTRIBUTES or _SMALL_LENGTH.fullmatch(value)
            }
        return tostring(formula, encoding="unicode", short_empty_elements=False)
    except Exception:  # the library's errors for malformed LaTeX have no common base
        return as_typed
