"""The learner's own folder: fill it with the lessons, and update those that hold no work."""

import hashlib
import json
import os
from pathlib import Path

from fairlib.course.folder import shipped
from fairlib.files import read_files, write_whole

# The first release's receipts digest a file's bytes, which an autosave changes. These are the
# receipts that its lessons would get today.
_FIRST_RELEASE = Path(__file__).with_name("first_release_receipts.txt")


def copy_lessons(directory: Path) -> list[str]:
    """Copy the lessons into `directory`, and return notes on what was done.

    A missing or empty file is copied, and one in which nothing was typed is updated. Any other
    holds the learner's work and is never written to: a newer version is put beside it, once.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     first, second = copy_lessons(Path(folder)), copy_lessons(Path(folder))
    >>> len(first), second
    (1, [])
    """
    _refuse_unfit(directory)
    if directory.exists() and not os.access(directory, os.W_OK):
        return [f"{directory} is read-only: the checks work there, but nothing is saved."]
    receipts = directory / ".fairlib" / "copied"
    receipts.mkdir(parents=True, exist_ok=True)
    copied = {path.name for path in receipts.iterdir()} | set(_FIRST_RELEASE.read_text().split())
    added, notes = set(), []
    for name, content in read_files(shipped("notebooks")).items():
        target, receipt = directory / name, _receipt(name, content)
        present = target.read_bytes() if target.exists() else b""
        if not present:
            write_whole(target, content)
            added.add(name.partition("/")[0])
        elif (held := _receipt(name, present)) != receipt:
            if held in copied:
                write_whole(target, content)
                notes.append(f"Updated {name}, which you had not changed.")
            elif not (receipts / receipt).exists():
                beside = target.with_stem(f"{target.stem}-new-{receipt[:6]}")
                if not beside.exists():
                    write_whole(beside, content)
                notes.append(f"Kept your {name}. Its new version is beside it: {beside.name}")
        (receipts / receipt).touch()
    if added:
        lessons = f"{len(added)} lessons" if len(added) > 1 else added.pop()
        notes.insert(0, f"Copied {lessons} to {directory}")
    return notes


def _refuse_unfit(directory: Path) -> None:
    if directory.exists() and not directory.is_dir():
        raise ValueError(f"{directory} is a file. Name a folder for the lessons.")
    for tree in (shipped("notebooks"), shipped("solutions")):
        if directory.resolve().is_relative_to(tree.resolve()):
            raise ValueError(
                f"{directory} belongs to the course itself, and an update would replace your "
                "work there. Name another folder."
            )


def _receipt(name: str, content: bytes) -> str:
    """Digest what a learner could have typed: saving or running a notebook changes none of it."""
    try:
        cells = json.loads(content)["cells"]
        typed = [(cell["cell_type"], "".join(cell["source"]).strip()) for cell in cells]
        content = json.dumps([cell for cell in typed if cell[1]]).encode()
    except (ValueError, LookupError, TypeError):
        pass  # any other file counts byte for byte
    return hashlib.sha256(name.encode() + content).hexdigest()
