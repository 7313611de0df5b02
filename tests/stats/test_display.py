import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.dummy import DummyRegressor

import fairlib as fl
from fairlib.simulation import LeastSquares, LinearSignal
from fairlib.stats.display import ResultTable
from fairlib.stats.escaping import as_latex

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"|`*_~^#$%&\\{}[]()<>!+-=:.'\" \n\ta1é±λ", "<b>", "&amp;", "1. ", "---", "](x)"]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip)


@pytest.fixture(scope="module")
def table():
    data = LinearSignal((50.0,), noise=20).sample(80)
    models = {"mean": DummyRegressor(), "5-line": LeastSquares()}
    scores = fl.evaluate(models, data.X, data.y, scoring="neg_mean_squared_error", n_jobs=1)
    return fl.compare(scores, "mean", margin=1)


def texts(page, tags):
    return [tag.get_text() for tag in BeautifulSoup(page, "html.parser").find_all(tags)]


@settings(max_examples=150)
@given(NAMES)
@example("a\\|b\\")
def test_any_name_stays_text_in_markdown(name):
    shown = ResultTable(name, [(name, "1")], ("", name), [f"{name} x"], {name: [name]})
    page, line = GITHUB.render(shown.markdown()), " ".join(name.split())
    assert texts(page, ["th", "td"]) == ["", line, line, "1"]
    assert texts(page.replace("−", "-"), ["p", "li"]) == [line, f"{line} x", f"{line}:", line]
    assert not texts(page, ["em", "code", "a", "s", "b", "ol", "hr"])


@given(NAMES)
def test_no_name_leaves_a_live_sign_in_latex(name):
    commands = r"\\text\w+\{\}|\\texttt\{\\char34\}|\\[_%&#${}]|\$\\(pm|lambda)\$|\{[\[\]*]?\}"
    assert not re.search("--", as_latex(name))
    assert re.fullmatch(r"[ a-z1é()!+=:.';/-]*", re.sub(commands, "", as_latex(name)))


def test_markdown_shows_what_a_notebook_shows(table):
    for result in table, table.scores, table["5-line"].difference:
        page = GITHUB.render(result.to_markdown()).replace("−", "-")
        ours, shown = (texts(html, ["p", "th", "td"]) for html in (page, result._repr_html_()))
        assert list(filter(None, ours)) == list(filter(None, shown))


def test_figures_get_minus_signs_and_natural_units(table):
    gap, loss = table["5-line"].difference.gap, -table.scores.mean("5-line")
    assert re.search(rf"\| 5-line +\| +{loss:.0f} \| +−{gap:.0f} \|", table.to_markdown())
    row = rf"5-line & {loss:.0f} & \$-\${gap:.0f} & .* & \\textless{{}}0.001 & better \\\\"
    assert re.search(row, table.to_latex()) and table.to_latex().isascii()


def test_a_caption_keeps_the_design_in_the_notes(table):
    latex = table.to_latex(caption="50% off", label="tab:a_b")
    assert r"\caption{50\% off}\label{tab:a_b}" in latex and "Shown: mean squared error" in latex
    with pytest.raises(ValueError, match="label must be a key"):
        table.to_latex(label="a}%")
