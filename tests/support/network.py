"""Moves the test process, and so everything it starts, into a network that has only loopback."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
# Tells parallel workers which namespace they inherited, or why there is none.
OUTCOME = "SEAL_TESTS_NETWORK"


def isolate():
    """Call before any thread starts: the kernel gives a user namespace only to a process with one thread."""
    if problem():
        try:
            _enter_new_namespace()
            os.environ[OUTCOME] = _namespace()
        except OSError as error:
            os.environ[OUTCOME] = f"cannot make a network namespace ({error})"


def problem():
    """Why this process may still reach a network, or None."""
    outcome = os.environ.get(OUTCOME, "isolate() was not called")
    return None if outcome == _namespace() else f"not isolated: {outcome}"


def _namespace():
    return os.path.realpath("/proc/self/ns/net").rpartition("/")[2]


def _enter_new_namespace():
    if sys.platform != "linux":
        raise OSError("only Linux has them")
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET | (CLONE_NEWUSER if user else 0)):
        raise OSError(os.strerror(ctypes.get_errno()))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
