"""Lists sessions as open, sealed, interrupted or re-attested, each with the record that proves it."""

from argparse import ArgumentParser, Namespace

from seal.box.sessions import Sessions, SessionState, list_sessions
from seal.cli import options, tables
from seal.cli.output import Line, report
from seal.kernel.text import counted
from seal.store.clock import local_time
from seal.store.layout import DataFolder

_COLOURS = {"sealed": "green", "open": "bold", "tampered": "red"}
_IN_WORDS = {"reattested": "re-attested", "tampered": "TAMPERED"}


def configure(parser: ArgumentParser) -> None:
    tables.add_scope(parser)
    parser.add_argument("--events", action="store_true", help="also the short sessions that record protect, prune ...")
    tables.add_limit(parser, 20)
    options.add_json(parser)


def run(arguments: Namespace) -> int:
    limit, projects = None if arguments.all else arguments.limit, tables.projects_of(arguments)
    result = list_sessions(DataFolder.default(), arguments.server, projects, limit, events=arguments.events)
    report("sessions", result, _render, as_json=arguments.json)
    return 0


def _render(result: Sessions) -> list[str]:
    if not result.sessions:
        return ["No such session is on record."]
    table = tables.Table("SESSION", "STARTED", "OF", "RECORDS", "STATE", "PROOF")
    rows = table.lay_out(list(map(_cells, result.sessions)))
    lines: list[str] = [Line(table.heading(), "bold")]
    for each, row in zip(result.sessions, rows, strict=True):
        lines += [Line(row, _COLOURS.get(each.state, "yellow"), f" {state_in_words(each)} ")]
        lines += [f"  {remark}" for remark in remarks(each)]
    return lines + ([f"The newest {len(rows)}; -n N or --all gives earlier ones."] if result.has_earlier else [])


def _cells(each: SessionState) -> list[str]:
    owner = " for ".join(filter(None, [each.server, each.actor and f"actor {each.actor}"])) or each.lineage
    when, proof = local_time(each.started), tables.short_id(each.proof or "-")
    return [tables.short_id(each.session), when, owner, str(each.records), state_in_words(each), proof]


def state_in_words(each: SessionState) -> str:
    return _IN_WORDS.get(each.state, each.state)


def remarks(each: SessionState) -> list[str]:
    found = [f"{each.problem.token}: {each.problem.cause}"] if each.problem else []
    if each.unknown_calls:
        ids = ", ".join(map(tables.short_id, each.unknown_calls[:5])) + (", …" if each.unknown_calls[5:] else "")
        found.append(f"{counted(len(each.unknown_calls), 'call')} with an unknown outcome: {ids}")
    if each.unrecorded:
        found.append(f"{counted(each.unrecorded, 'record')} could not be stored at the time")
    if each.checked == "ends" and not each.problem:
        found.append(
            f"only its ends were checked; `seal verify --ledger {tables.short_id(each.session)}` checks it all"
        )
    return found
