"""Tell a library, whose version stands for its code, from the user's code, which must be read."""

import hashlib
import re
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

import fairlib
from fairlib.evaluation.parts import loaded_version

_CORE = ("fairlib", "sklearn", "numpy", "scipy", "pandas")
_PYTHONS_FOLDERS = {Path(sysconfig.get_path("stdlib")), Path(sys.base_exec_prefix, "DLLs")}
# A checkout changes between releases. It is read on import, as it may change again afterwards.
_OWN_CODE = hashlib.sha256(
    b"".join(
        path.read_bytes()
        for pattern in ("*.py", "evaluation/**/*.py", "simulation/*.py")
        for path in sorted(Path(fairlib.__file__).parent.glob(pattern))
    )
).hexdigest()


def core_versions() -> list[object]:
    """Of what every task uses."""
    return [sys.version_info[:2], _OWN_CODE, *(import_module(name).__version__ for name in _CORE)]


def versions_behind(module_name: str) -> list[object] | None:
    """What a library's module adds to the core versions; None for a module of the user's."""
    package_name = module_name.partition(".")[0]
    package = sys.modules.get(package_name)
    if package is None or package_name == "__main__":
        return None
    file = getattr(package, "__file__", None)
    file = file or getattr(sys.modules.get(module_name), "__file__", None)
    if package_name in _CORE or (file is None and package_name in sys.stdlib_module_names):
        return []
    return _versions_at(file, package_name, str(loaded_version(package_name))) if file else None


@cache
def _versions_at(file: str, package: str, loaded: str) -> list[object] | None:
    folders = Path(file).parents
    root = next((folder.parent for folder in folders if folder.name == package), folders[0])
    if package in sys.stdlib_module_names and not _PYTHONS_FOLDERS.isdisjoint(folders):
        return []
    if root.name not in ("site-packages", "dist-packages") and not any(root.glob("*.dist-info")):
        return None
    owners = sorted(set(metadata.packages_distributions().get(package, ())))
    origins = [_origin(metadata.distribution(owner)) for owner in owners]
    # What was installed from a folder is work in progress, whose version seldom changes with it.
    if not owners or any('"dir_info"' in origin for origin in origins):
        return None
    # The loaded version differs from the installed one after an upgrade in a running session.
    return [loaded, origins, _with_requirements(owners)]


def _origin(distribution: metadata.Distribution) -> str:
    """The folder, commit or file that it came from, if not from an index."""
    by_conda = "conda" in (distribution.read_text("INSTALLER") or "")
    return "" if by_conda else distribution.read_text("direct_url.json") or ""


def _with_requirements(names: list[str]) -> list[tuple[str, str]]:
    """The versions of these distributions, and of all that they depend on."""
    found: dict[str, str] = {}
    waiting = list(names)
    while waiting:
        if (name := waiting.pop().lower()) not in found:
            with suppress(metadata.PackageNotFoundError):
                distribution = metadata.distribution(name)
                found[name] = distribution.version
                required = (line for line in distribution.requires or () if "extra ==" not in line)
                waiting += [re.split(r"[^\w.-]", line)[0] for line in required]
    return sorted(found.items())
