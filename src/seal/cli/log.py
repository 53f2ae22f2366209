"""Lists decisions and unguarded calls, oldest first. What looks like a secret is masked; `seal show` has it whole."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import chain

from seal.box.log import Filter, LogRow, follow, read_log, whole_log
from seal.box.wording import (
    WHEN,
    decision_of,
    grounds,
    parse_action,
    parse_moment,
    short_id,
)
from seal.cli import options, tables
from seal.cli.output import Line, complain, say, say_json
from seal.kernel.text import visible
from seal.store.clock import local_time
from seal.store.layout import DataFolder

_COLOURS = {"ALLOW": "green", "INPUT_REQUIRED": "yellow", "BLOCK": "red", "TAMPERED": "red"}
_ROOM_FOR_ARGUMENTS = 30


def configure(parser: ArgumentParser) -> None:
    moment = options.checked(parse_moment)
    tables.add_scope(parser)
    parser.add_argument("--tool", metavar="NAME", help="a name or a glob")
    parser.add_argument("--action", type=options.checked(parse_action), help="pass, allow, ask or deny")
    parser.add_argument("--session", metavar="ID", help="a session's id, or the start of one")
    parser.add_argument("--since", type=moment, metavar="WHEN", help=WHEN)
    parser.add_argument("--until", type=moment, metavar="WHEN", help="likewise")
    parser.add_argument("--events", action="store_true", help="also grants, seals, and acts such as protect and prune")
    tables.add_limit(parser, 50)
    parser.add_argument("-f", "--follow", action="store_true", help="keep printing what is recorded")
    parser.add_argument("--json", action="store_true", help="print JSON Lines, one versioned object a row")


def run(arguments: Namespace) -> int:
    if arguments.all and arguments.follow:
        arguments.usage_error("--follow starts from the newest rows: use -n N with it, not --all")
    data, wanted = DataFolder.default(), _filter(arguments)
    log = read_log(data, wanted, 1 if arguments.all else arguments.limit)
    if log.has_earlier and not arguments.all:
        complain(Line(f"The newest {arguments.limit}; -n N or --all gives earlier ones.", "dim"))
    elif not log.rows and not arguments.follow:
        complain("Nothing on record matches." if wanted != Filter() else "No call is on record yet.")
    pages: Iterable[list[LogRow]] = whole_log(data, wanted) if arguments.all else [log.rows]
    _print(chain(pages, follow(data, wanted, log) if arguments.follow else []), as_json=arguments.json)
    return 0


def _filter(arguments: Namespace) -> Filter:
    given = {name: getattr(arguments, name) for name in ("server", "tool", "action", "session", "since", "until")}
    wanted = Filter(project=tables.projects_of(arguments), **{k: v for k, v in given.items() if v is not None})
    return wanted._replace(kinds=None) if arguments.events else wanted


def _print(pages: Iterable[list[LogRow]], *, as_json: bool) -> None:
    table, is_first = tables.Table("ID", "TIME", "SERVER", "TOOL", "DECISION", "BY", "OUTCOME", ""), True
    for page in filter(None, pages):
        if as_json:
            for row in page:
                say_json("log", row, one_line=True)
        else:
            lines = _lines(table, page)
            say(*([Line(table.heading(), "bold")] if is_first else []), *lines)
        is_first = False
        sys.stdout.flush()


def _lines(table: tables.Table, page: list[LogRow]) -> list[str]:
    """The arguments follow in the same line where there is room, and in one of their own where there is not."""
    laid_out = table.lay_out([[*cells(row), "|"] for row in page])
    columns, lines = tables.terminal_width(), []
    for row, line in zip(page, laid_out, strict=True):
        start, arguments, decision = line[:-1], visible(row.arguments or ""), decision_of(row)
        room = columns - tables.width(start) if columns else 1000
        own_line = [] if room >= _ROOM_FOR_ARGUMENTS or not arguments else [f"  {arguments}"]
        text = (start if own_line or not arguments else start + tables.cut(arguments, room)).rstrip()
        lines.append(Line(text, _COLOURS[decision], f" {decision}") if decision in _COLOURS else text)
        lines += [Line(tables.cut(each, columns or 1000), "dim") for each in own_line]
    return lines


def cells(row: LogRow) -> list[str]:
    server = f"{row.server} ({row.actor})" if row.server and row.actor else row.server or row.actor
    words = [server, row.tool, decision_of(row), grounds(row), row.outcome]
    return [short_id(row.id), local_time(row.time), *(word or "-" for word in words)]
