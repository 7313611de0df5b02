"""Keep a lesson's folder in notebooks/ equal to what its master generates."""

from fairlib.authoring.learner_copy import generate_copy
from fairlib.files import read_files, write_whole
from tools.project import Project


def write_copy(project: Project, lesson: str) -> bool:
    """Bring the learner's folder up to date, and return whether that changed it."""
    folder = project.copies / lesson
    old, new = read_files(folder), generate_copy(project.course, lesson)
    for name in old.keys() - new.keys():
        (folder / name).unlink()
    for name, content in new.items():
        if old.get(name) != content:
            write_whole(folder / name, content)
    return old != new
