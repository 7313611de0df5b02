"""Keep the record of editions in step with the learner's copies."""

import subprocess

from fairlib.authoring.editions import edition_in, editions_path, record_editions
from tools.project import Project


def record_copy(project: Project, lesson: str) -> None:
    """Add the learner's copy to the record as last committed, so that no draft stays in it."""
    path = editions_path(project.course, lesson)
    if (project.root / ".git").exists():
        name = f"HEAD:{path.relative_to(project.root).as_posix()}"
        committed = subprocess.run(["git", "show", name], cwd=project.root, capture_output=True)
        if committed.returncode == 0:
            path.write_bytes(committed.stdout)
    record_editions(path, edition_in(project.copy(lesson)))
