"""Keep students' text as text: in pages, in spreadsheets, in paths and in the terminal."""

import hashlib
import html
import re
from typing import Any

import mistune


class _Inert(mistune.HTMLRenderer):
    """Markdown with mathematics, in which HTML is escaped and no picture comes from outside."""

    def inline_math(self, text: str) -> str:
        return rf"\({html.escape(text)}\)"

    def block_math(self, text: str) -> str:
        return rf"<p>\[{html.escape(text)}\]</p>"

    def image(self, text: str, url: str, title: Any = None) -> str:
        if url.startswith(("data:image/png;", "data:image/jpeg;")):
            return super().image(text, url, title)
        return html.escape(f"[picture: {url}]")


_render = mistune.create_markdown(renderer=_Inert(escape=True), plugins=["math", "table"])


def inert_html(markdown: str) -> str:
    """Render Markdown as one line of HTML, which a second Markdown pass leaves alone.

    Examples
    --------
    >>> inert_html("*so* <script>")
    '<div><p><em>so</em> &lt;script&gt;</p></div>'
    """
    try:
        rendered = str(_render(markdown)).strip()
    except RecursionError:
        rendered = f"<pre>{html.escape(markdown)}</pre>"
    return "<div>" + re.sub(r"[\r\n]", "&#10;", rendered) + "</div>"


def one_line(text: str) -> str:
    """Replace line breaks and control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula.

    Examples
    --------
    >>> print(spreadsheet_text("=1+1"))
    '=1+1
    """
    text = one_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def student_id(name: str) -> str:
    """Return a name that is safe as a folder and in formgrader, which escapes nothing.

    Examples
    --------
    >>> student_id("zoë_17"), student_id("../<b>")
    ('zoë_17', 'b-9f46aef2')
    """
    plain = re.sub(r"[^\w.@ -]", "_", name)[:50].strip("._@ -")
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
