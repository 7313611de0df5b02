"""An IPython extension for the learner who comes back the next day, to a kernel that knows nothing.

`fairlib lab` loads it into each kernel, since no cell of the lesson has run at that point.
"""

import json
from pathlib import Path
from typing import Any

from IPython.display import display

from fairlib.course.cards import Card
from fairlib.course.cell_names import names_in


def load_ipython_extension(shell: Any) -> None:
    folder, running = Path.cwd(), dict[str, Any]()

    def explain(_: Any, __: Any, error: NameError, *___: Any, **____: Any) -> list[str]:
        cell = cell_that_ran_too_soon(folder, running["id"], error.name or "")
        if cell is None:
            shell.showtraceback()
            return []
        advice = "Choose **Run ▸ Run All Above Selected Cell**, and then run this cell again."
        display(Card(f"This cell needs `{error.name}`, which a cell above has yet to set.", advice))
        # Running a cell wipes its figure, so the saved one is put back.
        for output in cell.get("outputs", []):
            if picture := output.get("data", {}).get("image/png"):
                display({"image/png": "".join(picture)}, metadata=output["metadata"], raw=True)
        return []

    shell.events.register("pre_run_cell", lambda cell: running.update(id=cell.cell_id))
    shell.set_custom_exc((NameError,), explain)


def cell_that_ran_too_soon(folder: Path, cell_id: str | None, name: str) -> dict[str, Any] | None:
    """Return the saved cell if a cell above it sets `name`; None if the name is a mere slip.

    A cell that is not saved yet counts as the last one of its notebook.
    """
    for path in sorted(folder.glob("*.ipynb")):
        try:
            cells = [c for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"]
        except (OSError, ValueError, LookupError):
            continue
        place = next((i for i, cell in enumerate(cells) if cell.get("id") == cell_id), len(cells))
        if any(name in names_in("".join(cell["source"])).binds for cell in cells[:place]):
            return cells[place] if place < len(cells) else {}
    return None
