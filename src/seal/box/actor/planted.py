"""Finds files below a project's root that a client or git would run, and that appeared or changed in a session."""

import os
from collections.abc import Iterator

from seal.box.actor.guarded import CLIENT_FOLDERS

MOST_REPORTED = 100
_ANYWHERE = frozenset({".mcp.json", ".git", *CLIENT_FOLDERS})
_IN_GIT_FOLDER = _ANYWHERE | {"hooks", "config", "config.worktree", "commondir"}
# File times come from a clock that lags by up to one tick.
_TICK_MS = 10


def planted_files(folders: list[str], since_ms: int, guarded: set[str]) -> list[str]:
    since_ns = (since_ms - _TICK_MS) * 1_000_000
    suspects = {path for folder in folders for path in _suspects(folder, guarded, since_ns)}
    changed = [path for path in suspects if _has_changed(path, since_ns)]
    # The shallowest are kept, so that what came with installed packages does not crowd them out.
    return sorted(sorted(changed, key=lambda path: (path.count("/"), path))[:MOST_REPORTED])


def _suspects(top: str, guarded: set[str], since_ns: int) -> Iterator[str]:
    waiting = [(top, False)] if os.path.isdir(top) else []
    while waiting:
        folder, all_count = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
            subfolders = {name for name, entry in entries.items() if entry.is_dir(follow_symlinks=False)}
            links_count_folders = bool(subfolders) and os.stat(folder).st_nlink == 2 + len(subfolders)
        except OSError:
            yield folder  # Whatever it holds is hidden.
            continue
        is_git = "HEAD" in entries and ("objects" in entries or "commondir" in entries)
        counted = entries.keys() if all_count else entries.keys() & (_IN_GIT_FOLDER if is_git else _ANYWHERE)
        files = (entries[name].path for name in counted - subfolders if not name.endswith(".sample"))
        yield from (path for path in files if path not in guarded)
        for name in subfolders - {"objects"} if is_git and "/.git/" in f"{folder}/" else subfolders:
            path = entries[name].path
            may_skip = links_count_folders and name not in counted and _is_quiet_leaf(path, since_ns)
            if path not in guarded and not may_skip:
                waiting.append((path, name in counted and name != ".git"))


def _is_quiet_leaf(folder: str, since_ns: int) -> bool:
    """Most folders have no subfolder, no new entry and none of the files in question, and need not be listed."""
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    if status.st_nlink != 2 or status.st_ctime_ns >= since_ns:
        return False
    return not any(os.access(f"{folder}/{name}", os.F_OK) for name in (".mcp.json", ".git", "commondir"))


def _has_changed(path: str, since_ns: int) -> bool:
    try:
        return os.lstat(path).st_ctime_ns >= since_ns
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
