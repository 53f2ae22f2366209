"""A progress bar on a terminal, for work that turns out to take a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_S, _REDRAW_S = 0.3, 0.1


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None]]:
    due = time.monotonic() + _QUIET_S if sys.stderr.isatty() else float("inf")
    draw: Callable[[int, int], None] | None = None

    def report(done: int, total: int) -> None:
        nonlocal due, draw
        if time.monotonic() >= due:
            draw = draw or _start(doing, stack)
            draw(done, total)
            due = time.monotonic() + _REDRAW_S

    with ExitStack() as stack:
        yield report


def _start(doing: str, stack: ExitStack) -> Callable[[int, int], None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, auto_refresh=False))
    task = bar.add_task(doing)
    return lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
