"""File handling that the learner's folder, the handouts and the grader share."""

import hashlib
import os
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Write all of a file or, if the process is killed, none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_files(folder: Path) -> dict[str, bytes]:
    """Read the files under `folder`, by relative path, without Jupyter's and Python's own."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        name.as_posix(): (folder / name).read_bytes()
        for name in names
        if not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }


def digest(value: object) -> str:
    """Give a short fingerprint of plain data, by which a later run can tell that it changed."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]
