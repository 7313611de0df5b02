"""Run a master, and keep only what is the same on every run and every machine."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbformat import NotebookNode, from_dict

from fairlib.course.saving import WIDGET_VIEW

_KEPT_CELL_METADATA = {"nbgrader", "tags"}
_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def fingerprint(master: NotebookNode) -> str:
    """A digest of the code and its outputs, which any edit or run outside `execute` alters."""
    cells = [[cell.source, cell.execution_count, cell.outputs] for cell in code_cells(master)]
    return hashlib.sha256(json.dumps(cells, sort_keys=True).encode()).hexdigest()[:16]


def is_current(master: NotebookNode) -> bool:
    return master.metadata.get("fingerprint") == fingerprint(master)


def execute(master: NotebookNode, folder: Path) -> None:
    """Run `master` in place, in a fresh kernel of this Python that starts in `folder`."""
    client = NotebookClient(
        master, kernel_name="python3", timeout=None, startup_timeout=300, store_widget_state=False
    )
    # With no folder to search, "python3" is this interpreter and never a kernel of the user's.
    client.km = client.create_kernel_manager()
    client.km.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
    with TemporaryDirectory() as sockets:
        # Over TCP, every kernel would print a warning that its traffic is not encrypted.
        client.km.transport, client.km.ip = "ipc", str(Path(sockets, "kernel"))
        client.execute(cwd=str(folder), env={**os.environ, "TQDM_DISABLE": "1"}, cleanup_kc=True)
    for cell in code_cells(master):
        cell.outputs = stored_outputs(cell.outputs)
    master.metadata.fingerprint = fingerprint(master)


def stored_outputs(outputs: Iterable[NotebookNode]) -> list[NotebookNode]:
    """Drop live widgets, keeping an explorer's picture, and join the pieces of each stream."""
    kept: list[NotebookNode] = []
    for output in outputs:
        data = output.get("data", {})
        if data.pop(WIDGET_VIEW, None) is not None and set(data) <= {"text/plain"}:
            continue
        if output.output_type == "stream" and kept and kept[-1].get("name") == output.name:
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept


def strip_metadata(master: NotebookNode) -> None:
    """Remove what editors and kernels note down: versions, timings, scroll states."""
    digest = {key: value for key, value in master.metadata.items() if key == "fingerprint"}
    master.metadata = from_dict({**_METADATA, **digest})
    for cell in master.cells:
        for key in set(cell.metadata) - _KEPT_CELL_METADATA:
            del cell.metadata[key]
