"""Which of a cell's outputs are fit to be saved with the notebook."""

from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# An output that has this key in its metadata is saved as the data under the key.
WHEN_SAVED = "fairlib/when-saved"


def keep_only_lasting_outputs(model: dict[str, Any], **_: Any) -> None:
    """Jupyter calls this on saving.

    A saved widget would reopen as "model not found", and saved progress would be out of date.
    """
    cells = model["content"].get("cells", []) if model.get("type") == "notebook" else []
    for output in (output for cell in cells for output in cell.get("outputs", [])):
        if "image/png" in output.get("data", {}):
            output["data"].pop(WIDGET_VIEW, None)
        if lasting := output.get("metadata", {}).pop(WHEN_SAVED, None):
            output["data"] = lasting
