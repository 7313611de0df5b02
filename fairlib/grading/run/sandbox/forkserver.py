"""Import the libraries once, then fork a kernel for each submission.

This process runs no student's code and is sent none. Inside bubblewrap each kernel gets
namespaces and writable folders of its own, so it reaches neither this process nor another kernel,
and nothing that it starts or writes outlives it.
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
from functools import partial
from pathlib import Path

from fairlib.grading.run.sandbox import limits

_NEW_MOUNTS, _NEW_IPC, _NEW_USER, _NEW_PIDS, _NEW_NETWORK = (1 << n for n in (17, 27, 28, 29, 30))
_NO_SETUID_NO_DEVICES = 2 | 4
_CAPABILITY_VERSION = 0x20080522
_SET_DUMPABLE = 4
_libc = ctypes.CDLL(None, use_errno=True)


def main(control: socket.socket, folders: list[str]) -> None:
    """Serve kernels until the grader hangs up. There are `folders` only inside bubblewrap."""
    gc.disable()  # imports leave little garbage, and looking for it is slow
    serve = importlib.import_module("fairlib.grading.run.sandbox.kernel").prepare()
    nested = bool(folders) and os.waitpid(_fork(lambda: _isolate(folders)), 0)[1] == 0
    # Where namespaces cannot be nested, the grader starts bubblewrap anew for every kernel.
    control.sendall(b"1" if folders and not nested else b"*")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that ended keepers need no waiting for
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, 2**16, 2)
        if not descriptors:
            return
        for module in message.decode().split():
            with contextlib.suppress(Exception):  # the kernel will report it, if it matters
                importlib.import_module(module)
        gc.freeze()
        channel, lifeline = (socket.socket(fileno=descriptor) for descriptor in descriptors)
        with channel, lifeline:
            _fork(partial(_keep, serve, control, channel, lifeline, folders if nested else []))


def _fork(task: Callable[[], None]) -> int:
    if child := os.fork():
        return child
    try:
        task()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _keep(
    serve: Callable[[socket.socket], None],
    control: socket.socket,
    channel: socket.socket,
    lifeline: socket.socket,
    folders: list[str],
) -> None:
    """Be one kernel's keeper: start it, and end it when the grader lets go of the lifeline."""

    def start() -> None:
        os.setsid()
        lifeline.close()
        os.chdir(home)
        _limit(own_user=bool(folders))
        if folders:
            _check(_libc.prctl(_SET_DUMPABLE, 1))
        gc.enable()
        serve(channel)

    control.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    lifeline.sendall(str(os.getpid()).encode())
    if folders:
        _isolate(folders)
        # The keeper can signal other keepers, so its kernel must not get at its memory.
        _check(_libc.prctl(_SET_DUMPABLE, 0))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        child = _fork(start)
        channel.close()
        with contextlib.suppress(OSError):
            lifeline.recv(1)
        # As the first process of its namespace, the kernel takes all the others with it.
        os.kill(child, signal.SIGKILL)
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _isolate(folders: list[str]) -> None:
    """Enter new namespaces, mount empty folders of a capped size, and drop all rights."""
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
