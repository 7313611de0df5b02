"""Import the libraries once, then fork a kernel for each submission.

This process runs no student's code and is sent none. Inside bubblewrap each kernel gets
namespaces and writable folders of its own, so it cannot reach this process, and nothing that it
starts or writes outlives it.
"""

import contextlib
import ctypes
import gc
import importlib
import os
import resource
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

from fairlib.grading.run.sandbox import kernel, limits

_NEW_MOUNTS, _NEW_IPC, _NEW_USER, _NEW_PIDS, _NEW_NETWORK = (1 << n for n in (17, 27, 28, 29, 30))
_NO_SETUID_NO_DEVICES = 2 | 4
_CAPABILITY_VERSION = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


def main(control: socket.socket, folders: list[str]) -> None:
    """Serve kernels until the grader hangs up. There are `folders` only inside bubblewrap."""
    shell = kernel.make_shell()
    nested = bool(folders) and _in_child(lambda: _isolate(folders)) == 0
    # Where namespaces cannot be nested, the grader starts bubblewrap anew for every kernel.
    control.sendall(b"1" if folders and not nested else b"*")
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, 2**16, 1)
        if not descriptors:
            return
        for module in message.decode().split():
            with contextlib.suppress(Exception):  # the kernel will report it, if it matters
                importlib.import_module(module)
        gc.freeze()
        with socket.socket(fileno=descriptors[0]) as channel:
            _in_child(lambda: _keep(shell, control, channel, folders if nested else []), channel)
        control.sendall(b".")


def _in_child(work: Callable[[], None], given: socket.socket | None = None) -> int:
    child = _fork(work)
    if given:
        given.close()
    return os.waitpid(child, 0)[1]


def _fork(work: Callable[[], None]) -> int:
    if child := os.fork():
        return child
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _keep(
    shell: kernel.Shell, control: socket.socket, channel: socket.socket, folders: list[str]
) -> None:
    """Start one kernel, and end it when the grader says so or is gone."""

    def start() -> None:
        os.setsid()
        control.close()
        os.chdir(home)
        _limit(own_user=bool(folders))
        kernel.serve(shell, channel)

    if folders:
        _isolate(folders)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        child = _fork(start)
        channel.close()
        control.recv(1)
        # As the first process of its namespace, the kernel takes all the others with it.
        os.kill(child, signal.SIGKILL)
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _isolate(folders: list[str]) -> None:
    user, group = os.getuid(), os.getgid()
    _check(_libc.unshare(_NEW_USER | _NEW_MOUNTS | _NEW_PIDS | _NEW_IPC | _NEW_NETWORK))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    options = f"size={limits.DISK},nr_inodes=10000".encode()
    for folder in folders:
        _check(_libc.mount(b"tmpfs", folder.encode(), b"tmpfs", _NO_SETUID_NO_DEVICES, options))
    os.chdir(folders[0])
    header, no_capabilities = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION), (ctypes.c_uint32 * 6)()
    _check(_libc.capset(header, no_capabilities))


def _check(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _limit(own_user: bool) -> None:
    caps = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: limits.DISK,
        resource.RLIMIT_NOFILE: limits.OPEN_FILES,
    }
    if sys.platform == "linux":
        caps[resource.RLIMIT_DATA] = limits.MEMORY
    if own_user:  # otherwise the instructor's own processes would count
        caps[resource.RLIMIT_NPROC] = 2 * limits.PROCESSES
    for which, cap in caps.items():
        resource.setrlimit(which, (cap, cap))
    with Path(os.devnull).open("r+b") as nowhere:
        for standard_stream in range(3):
            os.dup2(nowhere.fileno(), standard_stream)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
