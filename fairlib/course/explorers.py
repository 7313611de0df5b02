"""Explorers: a figure that redraws when the reader moves a control."""

import html
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
from IPython.display import display
from matplotlib.figure import Figure

from fairlib.course.figures import render

Control = tuple[str, Sequence[Any], Any]


def explore(draw: Callable[..., tuple[Figure, str]], **controls: Control) -> None:
    """Show `draw`'s figure with a control for each of its arguments.

    Where widgets do not run, the reader sees the figure for the starting values.

    Parameters
    ----------
    draw
        Takes one keyword for each control, and returns a figure and its alt text.
    **controls
        `(label, choices, starting value)`. Numbers make a slider and words a menu. An argument
        named `seed` becomes a button that steps through its choices.
    """
    values = {name: start for name, (_, _, start) in controls.items()}
    data, metadata = render(*draw(**values))
    picture = widgets.HTML(_image(data, metadata))

    def redraw(name: str, value: Any) -> None:
        values[name] = value
        picture.value = _image(*render(*draw(**values)))

    row = [_widget(name, control, redraw) for name, control in controls.items()]
    for widget in row:
        widget.layout.margin = "2px 20px 2px 0"  # or a label reads as part of the control before it
    box = widgets.VBox([widgets.Box(row, layout={"flex_flow": "row wrap"}), picture])
    view = {"model_id": box.model_id, "version_major": 2, "version_minor": 0}
    display(data | {"application/vnd.jupyter.widget-view+json": view}, metadata=metadata, raw=True)


def _widget(name: str, control: Control, redraw: Callable[[str, Any], None]) -> widgets.Widget:
    label, choices, start = control
    if name == "seed":
        at = list(choices).index(start) + 1
        upcoming = itertools.cycle([*choices[at:], *choices[:at]])
        button = widgets.Button(description=label, layout={"width": "auto"})
        button.on_click(lambda _: redraw(name, next(upcoming)))
        return button
    common = {"options": list(choices), "value": start, "description": label}
    style = {"description_width": "initial"}
    if isinstance(start, str):
        widget = widgets.Dropdown(**common, style=style)
    else:
        widget = widgets.SelectionSlider(**common, style=style, continuous_update=False)
    widget.observe(lambda change: redraw(name, change["new"]), names="value")
    return widget


def _image(data: dict[str, Any], metadata: dict[str, Any]) -> str:
    return (
        f'<img src="data:image/png;base64,{data["image/png"]}" style="max-width:100%" '
        f'width="{metadata["image/png"]["width"]}" alt="{html.escape(data["text/plain"])}">'
    )
