"""Open JupyterLab on a learner's folder, set up for the course."""

import json
import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from jupyterlab.labapp import LabApp

from fairlib.files import write_whole

START_PAGE = "00_start_here/00_start_here.ipynb"

_KERNEL = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
_SETTINGS = {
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
            },
            "answer_yes": True,  # one Ctrl-C stops it, with no question that times out
        },
        "LabApp": {"extension_manager": "readonly"},
        "ContentsManager": {"pre_save_hook": "fairlib.course.saving.keep_only_lasting_outputs"},
    },
    # The user may have another "python3" kernel, which lacks the course.
    "kernels/python3/kernel.json": {
        "argv": [*_KERNEL, "--ext=fairlib.course.fresh_kernel"],
        "display_name": "Python 3 (ipykernel)",
        "language": "python",
        "metadata": {"debugger": True},
    },
}


def launch(directory: Path) -> int:
    """Serve `directory` in JupyterLab, at the first lesson, until the learner stops it.

    Jupyter's own settings hold, its authentication among them. Returns the exit status.
    """
    with tempfile.TemporaryDirectory() as settings:
        for name, content in _SETTINGS.items():
            write_whole(Path(settings, name), json.dumps(content).encode())
        _search_first("JUPYTER_CONFIG_PATH", settings)
        # This environment may not be activated.
        _search_first("JUPYTER_PATH", settings, Path(sys.prefix, "share", "jupyter"))
        _search_first("PATH", sysconfig.get_path("scripts"))
        arguments = [
            f"--ServerApp.root_dir={directory.resolve()}",
            f"--LabApp.default_url=/lab/tree/{START_PAGE}",
        ]
        LabApp.launch_instance([*arguments, "--allow-root"])
    return 0


def _search_first(variable: str, *folders: Path | str) -> None:
    later = filter(None, [os.environ.get(variable)])
    os.environ[variable] = os.pathsep.join([*map(str, folders), *later])
