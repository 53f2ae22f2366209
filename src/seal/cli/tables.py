"""Plain tables, and the options that the commands which read the ledger share."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from seal.box.workspace import Workspace
from seal.cli import options
from seal.kernel.text import visible


def add_scope(parser: ArgumentParser) -> None:
    parser.add_argument("--server", metavar="NAME", help="only this server's")
    parser.add_argument("--here", action="store_true", help="only this project's")


def add_limit(parser: ArgumentParser, default: int) -> None:
    parser.add_argument(
        "-n", "--limit", type=options.positive, default=default, metavar="N", help="the newest N (%(default)s)"
    )
    parser.add_argument("--all", action="store_true", help="every one")


def projects_of(arguments: Namespace) -> list[str] | None:
    return Workspace.here().projects() if arguments.here else None


def terminal_width() -> int | None:
    return os.get_terminal_size().columns or None if sys.stdout.isatty() else None


class Table:
    """Columns only ever widen, so that rows which come later still line up."""

    def __init__(self, *headings: str, widest: int = 40) -> None:
        self._headings, self._widest = headings, widest
        self._widths = [len(heading) for heading in headings]

    def lay_out(self, rows: Sequence[Sequence[str]]) -> list[str]:
        """The last column takes whatever room it needs."""
        cells = [[*(cut(visible(cell), self._widest) for cell in row[:-1]), visible(row[-1])] for row in rows]
        for row in cells:
            self._widths = [max(known, width(cell)) for known, cell in zip(self._widths, row, strict=True)]
        return list(map(self._line, cells))

    def heading(self) -> str:
        return self._line(self._headings)

    def _line(self, row: Sequence[str]) -> str:
        padded = (cell + " " * (room - width(cell)) for cell, room in zip(row, self._widths, strict=True))
        return "  ".join(padded).rstrip()


def width(text: str) -> int:
    if text.isascii() or text.replace("…", "").isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(wcswidth(text))


def cut(text: str, room: int) -> str:
    if width(text) <= room:
        return text
    text = text[: room - 1]
    while width(text) >= room:
        text = text[:-1]
    return f"{text}…"
