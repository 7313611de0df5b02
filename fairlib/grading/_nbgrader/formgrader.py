"""Serve nbgrader's formgrader on a grading folder, and nothing that could run a student's code."""

import contextlib

from jupyter_server.serverapp import ServerApp

from fairlib.grading.records import GradingFolder

_FORMGRADER = "nbgrader.server_extensions.formgrader"


class FormgraderOnly(ServerApp):
    def find_server_extensions(self) -> None:
        self.jpserver_extensions = {_FORMGRADER: True}


def serve(folder: GradingFolder, *, browser: bool = True) -> None:
    """Block until the instructor stops the server. Jupyter's authentication stays on."""
    arguments = [
        f"--ServerApp.root_dir={folder.root}",
        "--ServerApp.default_url=/formgrader/gradebook",
        f"--ServerApp.open_browser={browser}",
        "--ServerApp.answer_yes=True",
        "--allow-root",
    ]
    with contextlib.chdir(folder.root):  # where formgrader looks for nbgrader_config.py
        FormgraderOnly.launch_instance(arguments)
