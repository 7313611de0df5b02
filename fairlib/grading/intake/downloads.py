"""List the files of a download or a folder by student. Nothing is ever unpacked to disk."""

import contextlib
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from fairlib.grading.intake.notebook_files import Unreadable

MAX_FILES = 50_000
MAX_ARCHIVE_BYTES = 4 * 10**9  # unpacked
MAX_FILE_BYTES = 100 * 10**6

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_CANVAS = re.compile(r"(?P<name>.+?)(?:_LATE|_late)?_(?P<id>\d+)_(?P<upload>\d+)_(?P<file>.+)")
_LITTER = re.compile(r"\.(?!\.$).*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|timestamp\.txt")


@dataclass(frozen=True)
class Upload:
    """One file. `order` is Canvas's attachment id, which grows with every upload."""

    parts: tuple[str, ...]
    size: int
    opener: Callable[[], IO[Any]] | None  # a link has none: it could point at the solutions
    student: str = ""
    platform_id: str = ""
    name: str = ""
    order: int = 0

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def read(self) -> bytes:
        if self.opener is None:
            raise Unreadable("is a link, or has a path that leads out of the download")
        if self.size > MAX_FILE_BYTES:
            raise Unreadable(f"is larger than {MAX_FILE_BYTES // 10**6} MB")
        try:
            with self.opener() as file:
                return file.read(self.size)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise Unreadable(f"cannot be read ({error})") from None


@contextlib.contextmanager
def open_download(source: Path, lessons: Collection[str]) -> Iterator[dict[str, list[Upload]]]:
    """Yield each student's files, from a Canvas or Moodle zip or a folder of any layout we know."""
    with contextlib.ExitStack() as stack:
        if source.is_dir():
            uploads = list(_folder_files(source))
        else:
            uploads = list(_archive_files(stack.enter_context(_open_archive(source))))
        students: dict[str, list[Upload]] = {}
        for upload in _unwrapped(uploads, lessons):
            owned = _with_owner(upload)
            students.setdefault(owned.student, []).append(owned)
        if not students:
            raise ValueError(f"{source} holds no submissions")
        yield students


def _open_archive(source: Path) -> zipfile.ZipFile:
    try:
        try:  # macOS writes names in UTF-8 without saying so
            return zipfile.ZipFile(source, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            return zipfile.ZipFile(source)
    except zipfile.BadZipFile:
        raise ValueError(f"{source} is neither a folder nor a whole zip archive") from None


def _archive_files(archive: zipfile.ZipFile) -> Iterator[Upload]:
    members = archive.infolist()
    if len(members) > MAX_FILES or sum(m.file_size for m in members) > MAX_ARCHIVE_BYTES:
        limit = f"{MAX_FILES:,} files or {MAX_ARCHIVE_BYTES // 10**9} GB"
        raise ValueError(f"{archive.filename} unpacks to more than {limit}: grade it in parts")
    for member in members:
        parts = _parts(member.filename.replace("\\", "/"))
        if parts and not member.is_dir() and not any(map(_LITTER.fullmatch, parts)):
            odd = ".." in parts or stat.S_ISLNK(member.external_attr >> 16)
            yield Upload(parts, member.file_size, None if odd else partial(archive.open, member))


def _folder_files(source: Path) -> Iterator[Upload]:
    if (source / "submitted").is_dir():  # the root of an nbgrader course
        source /= "submitted"
    count = 0
    for parent, folders, files in os.walk(source):
        folders[:] = sorted(name for name in folders if not _LITTER.fullmatch(name))
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for name in sorted(name for name in files + links if not _LITTER.fullmatch(name)):
            if (count := count + 1) > MAX_FILES:
                raise ValueError(f"{source} holds more than {MAX_FILES:,} files")
            path = Path(parent, name)
            status = path.lstat()
            opener = partial(path.open, "rb") if stat.S_ISREG(status.st_mode) else None
            yield Upload(_parts(path.relative_to(source).as_posix()), status.st_size, opener)


def _parts(path: str) -> tuple[str, ...]:
    path = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
    return tuple(part for part in path.split("/") if part not in ("", "."))


def _unwrapped(uploads: list[Upload], lessons: Collection[str]) -> list[Upload]:
    """Drop a folder that wraps the whole class, as zipping a folder makes one."""
    while len({u.parts[0] for u in uploads}) == 1 and all(len(u.parts) > 1 for u in uploads):
        top = uploads[0].parts[0]
        inner = {upload.parts[1] for upload in uploads if len(upload.parts) > 2}
        loose = [upload.parts[1] for upload in uploads if len(upload.parts) == 2]
        inner |= {found["name"] for found in map(_platform_name, loose) if found}
        wraps = top.casefold() in ("submitted", "submissions") or len(inner) > 1
        if not wraps or _platform_name(top) or not inner.isdisjoint(lessons):
            break
        uploads = [replace(upload, parts=upload.parts[1:]) for upload in uploads]
    return uploads


def _platform_name(name: str) -> re.Match[str] | None:
    return _MOODLE.fullmatch(name) or _CANVAS.fullmatch(name)


def _with_owner(upload: Upload) -> Upload:
    parts = [part for part in upload.parts if part != ".."] or ["unnamed"]
    found = next(filter(None, map(_MOODLE.fullmatch, parts)), None)
    if len(parts) == 1:  # deeper down, what looks like Canvas's ids is a student's date
        found = _platform_name(parts[0])
    if found is None:
        student = parts[0] if len(parts) > 1 else parts[0].partition(".ipynb")[0]
        return replace(upload, student=student, name=parts[-1])
    return replace(
        upload,
        student=f"{found['name']}_{found['id']}",
        platform_id=found["id"],
        name=found["file"] if found.string == parts[-1] else parts[-1],
        order=int(found.groupdict().get("upload", 0)),
    )
