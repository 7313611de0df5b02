"""The learner's own folder: fill it with the lessons, and open JupyterLab on it."""

import hashlib
import json
import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

from fairlib.course.folder import shipped
from fairlib.files import read_files, write_whole

START_PAGE = "00_start_here/00_start_here.ipynb"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

_JUPYTER_SETTINGS = {
    "labconfig/default_setting_overrides.json": {
        "@jupyterlab/notebook-extension:tracker": {
            "codeCellConfig": {"lineNumbers": False, "lineWrap": True}
        }
    },
    # nbgrader's menus and services are for instructors, and the news would come from another host.
    "labconfig/page_config.json": {
        "disabledExtensions": {
            "@jupyter/nbgrader": True,
            "@jupyterlab/apputils-extension:announcements": True,
        }
    },
    "jupyter_server_config.json": {
        "ServerApp": {
            "jpserver_extensions": {
                f"nbgrader.server_extensions.{name}": False
                for name in ("assignment_list", "course_list", "formgrader", "validate_assignment")
            }
        },
        "LabApp": {"extension_manager": "readonly"},
        "ContentsManager": {"pre_save_hook": f"{__name__}.save_explorers_as_pictures"},
    },
}


def copy_lessons(directory: Path) -> list[str]:
    """Copy the lessons into `directory`, and return notes on what was done.

    A missing file is copied, and one that is still exactly as it was copied is updated. Any other
    holds the learner's work and is never written to: a newer version is put beside it, once.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     first, second = copy_lessons(Path(folder)), copy_lessons(Path(folder))
    >>> len(first), second
    (1, [])
    """
    source = shipped("notebooks")
    _refuse_unfit(directory)
    receipts = directory / ".fairlib" / "copied"
    receipts.mkdir(parents=True, exist_ok=True)
    added, notes = set(), []
    for name, content in read_files(source).items():
        target = directory / name
        receipt = receipts / _digest(name, content)
        if not target.exists():
            write_whole(target, content)
            added.add(name.partition("/")[0])
        elif (present := target.read_bytes()) != content:
            if (receipts / _digest(name, present)).exists():
                write_whole(target, content)
                notes.append(f"Updated {name}, which you had not changed.")
            elif not receipt.exists():
                beside = target.with_stem(f"{target.stem}-new-{receipt.name[:6]}")
                if not beside.exists():
                    write_whole(beside, content)
                notes.append(f"Kept your {name}. Its new version is beside it: {beside.name}")
        receipt.touch()
    if added:
        lessons = f"{len(added)} lessons" if len(added) > 1 else added.pop()
        notes.insert(0, f"Copied {lessons} to {directory}")
    return notes


def launch(directory: Path) -> int:
    """Serve `directory` in JupyterLab, at the first lesson, until the learner stops it.

    Jupyter's own settings hold, its authentication among them. Returns the exit status.
    """
    from jupyterlab.labapp import LabApp  # slow to import, and --copy-only has no use for it

    directory = directory.resolve()
    settings = directory / ".fairlib" / "jupyter"
    for name, content in _JUPYTER_SETTINGS.items():
        write_whole(settings / name, json.dumps(content).encode())
    _search_first("JUPYTER_CONFIG_PATH", settings)
    # This environment may not be activated, and the user may have another "python3" kernel.
    _search_first("JUPYTER_PATH", Path(sys.prefix, "share", "jupyter"))
    _search_first("PATH", Path(sysconfig.get_path("scripts")))
    arguments = [
        f"--ServerApp.root_dir={directory}",
        f"--LabApp.default_url=/lab/tree/{START_PAGE}",
    ]
    LabApp.launch_instance([*arguments, "--allow-root"])
    return 0


def save_explorers_as_pictures(model: dict[str, Any], **_: Any) -> None:
    """Jupyter calls this on saving. A saved widget would reopen as "model not found"."""
    cells = model["content"].get("cells", []) if model.get("type") == "notebook" else []
    for cell in cells:
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output["data"].pop(WIDGET_VIEW, None)


def _refuse_unfit(directory: Path) -> None:
    if directory.exists() and not directory.is_dir():
        raise ValueError(f"{directory} is a file. Name a folder for the lessons.")
    for tree in (shipped("notebooks"), shipped("solutions")):
        if directory.resolve().is_relative_to(tree.resolve()):
            raise ValueError(
                f"{directory} belongs to the course itself, and an update would replace your "
                "work there. Name another folder."
            )


def _digest(name: str, content: bytes) -> str:
    return hashlib.sha256(name.encode() + content).hexdigest()


def _search_first(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))
