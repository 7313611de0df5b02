import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """What users of release 288c81f stored. `make_archive.py` says how, and what is in it."""
    root = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name("288c81f.tar.xz")) as archive:
        archive.extractall(root, filter="data")
    for name in ("nbgrader_config.py", ".grading/solutions"):
        path = root / "credit" / "out" / name
        path.write_text(path.read_text().replace("@ROOT@", str(root)))
    return root
