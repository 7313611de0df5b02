import resource
from contextlib import contextmanager

import pytest


@pytest.fixture
def full_disk():
    """A block in which the system refuses to write more than the first bytes of any file."""

    @contextmanager
    def block():
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return block
