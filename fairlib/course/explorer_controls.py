"""The sliders, menus and buttons of an explorer: the course's only use of ipywidgets."""

import html
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets

from fairlib.course.figures import Rendered

Control = tuple[str, Sequence[Any], Any]


def live_view(
    render: Callable[..., Rendered], controls: Mapping[str, Control], first: Rendered
) -> dict[str, Any]:
    """Build the controls above a picture that `render` redraws, and return what displays them."""
    values = {name: start for name, (_, _, start) in controls.items()}
    picture = widgets.HTML(_image(*first))

    def redraw(name: str, value: Any) -> None:
        values[name] = value
        picture.value = _image(*render(**values))

    row = [_widget(name, control, redraw) for name, control in controls.items()]
    for widget in row:
        widget.layout.margin = "2px 20px 2px 0"  # or a label reads as part of the control before it
    box = widgets.VBox([widgets.Box(row, layout={"flex_flow": "row wrap"}), picture])
    return {"model_id": box.model_id, "version_major": 2, "version_minor": 0}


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
