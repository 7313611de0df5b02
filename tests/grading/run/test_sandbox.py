"""The sandbox's caps, and that one student's kernel leaves nothing to the next."""

import contextlib
import sys

import pytest
from classroom import needs_sandbox

from fairlib.grading.run.sandbox import bubblewrap, limits
from fairlib.grading.run.sandbox.session import ForkServer, Session, Stopped

pytestmark = needs_sandbox

LEAVE = """
import builtins, subprocess
builtins.left = open("/dev/shm/left", "w"), open("/scratch/left", "w")
subprocess.Popen(["sleep", "600"], start_new_session=True)
"""
FIND = """
import builtins, os
print(hasattr(builtins, "left"), os.path.exists("/dev/shm/left"), os.path.exists("/scratch/left"))
"""


@pytest.fixture(scope="module")
def server():
    with contextlib.closing(ForkServer()) as server:
        yield server


def run(server, source):
    with contextlib.closing(Session(server, [], {}, timeout=60)) as session:
        return session.run(source)


def test_nothing_outlives_a_kernel(server):
    assert run(server, LEAVE)["error"] == ""
    assert server.processes() == []
    assert run(server, FIND)["text"] == "False False False\n"


def test_without_nested_namespaces_each_kernel_gets_a_sandbox_of_its_own(monkeypatch):
    command = [*bubblewrap.bubblewrap_command([]), "--disable-userns"]
    monkeypatch.setattr(bubblewrap, "bubblewrap_command", lambda secrets: command)
    with contextlib.closing(ForkServer()) as server:
        assert run(server, LEAVE)["error"] == ""
        assert run(server, FIND)["text"] == "False False False\n"


def test_only_the_scratch_folders_are_writable(server):
    folders = ["/", "/dev", "/usr", sys.prefix, f"{sys.prefix}/lib", str(bubblewrap.PACKAGE), "."]
    reply = run(server, f"import os; print([f for f in {folders!r} if os.access(f, os.W_OK)])")
    assert reply["text"] == "['.']\n"


def test_the_instructors_environment_and_home_are_not_seen(tmp_path, server):
    source = f"import os; print(os.path.exists({str(tmp_path)!r}), 'PYTEST_VERSION' in os.environ)"
    assert run(server, source)["text"] == "False False\n"


def test_disk_is_capped(server):
    source = f"for i in range(3): open(str(i), 'wb').write(bytes({limits.DISK // 2}))"
    assert "No space left" in run(server, source)["error"]


def test_processes_are_capped(server):
    source = (
        f"import subprocess\nfor _ in range({limits.PROCESSES}): subprocess.Popen(['sleep', '60'])"
    )
    with pytest.raises(Stopped, match="processes"):
        run(server, source)
    assert server.processes() == []


def test_an_oversized_reply_is_cut_off(server):
    source = (
        "import json; dumps = json.dumps\n"
        f"json.dumps = lambda reply: dumps('x' * {limits.REPLY_BYTES})"
    )
    with pytest.raises(Stopped, match="too much data"):
        run(server, source)


def forks(count, megabytes):
    return (
        f"import os, time\nfor _ in range({count}):\n    if not os.fork():\n"
        f"        held = b'x' * {megabytes} * 2**20\n        time.sleep(60)\n"
    )


def test_memory_is_capped_over_all_processes(server):
    with pytest.raises(Stopped, match="memory"):
        run(server, forks(3, limits.MEMORY // 2**21) + "time.sleep(50)")


def test_pages_that_forks_share_with_the_server_are_not_charged(server):
    assert run(server, forks(40, 1) + "time.sleep(0.3)")["error"] == ""
