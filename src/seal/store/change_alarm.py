"""Has any of these files been touched? Linux answers for hundreds in one system call, through inotify."""

import ctypes
import os
import select
from collections.abc import Iterable

_MODIFY, _ATTRIB, _CLOSE_WRITE, _DELETE_SELF, _MOVE_SELF = 0x2, 0x4, 0x8, 0x400, 0x800
_ANY_CHANGE = _MODIFY | _ATTRIB | _CLOSE_WRITE | _DELETE_SELF | _MOVE_SELF


class ChangeAlarm:
    """It rings once and stays ringing. Where it cannot be set, it rings from the start."""

    def __init__(self, paths: Iterable[str]) -> None:
        libc = ctypes.CDLL(None)
        self._descriptor = libc.inotify_init1(os.O_CLOEXEC) if hasattr(libc, "inotify_init1") else -1
        self.is_set = self._descriptor >= 0 and all(
            libc.inotify_add_watch(self._descriptor, os.fsencode(path), _ANY_CHANGE) >= 0 for path in paths
        )

    def is_quiet(self) -> bool:
        return self.is_set and not select.select([self._descriptor], [], [], 0)[0]
