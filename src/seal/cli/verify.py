"""Checks each receipt's structure, signature and commitments, and replays its decision.

Exits 0 if all pass, 1 if a check fails, and 2 if a file cannot be read as a receipt.
"""

from argparse import ArgumentParser, Namespace

from seal.box.verify import FileVerdict, Verification, read_public_key, verify_files
from seal.cli import options
from seal.cli.output import Line, refuse, report, section
from seal.kernel.refusal import Refusal
from seal.store.layout import DataFolder

_EXIT_CODES = {"verified": 0, "failed": 1, "unreadable": 2}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a receipt, or a folder of them")
    parser.add_argument(
        "--pubkey",
        type=options.checked(read_public_key),
        metavar="HEX|FILE",
        help="the key to trust, instead of this machine's",
    )
    options.add_json(parser)


def run(arguments: Namespace) -> int:
    result = verify_files(DataFolder.default(), arguments.paths, arguments.pubkey)
    report("verify", result, _render, as_json=arguments.json)
    for file in result.files:
        if problem := file.problem:
            refuse(Refusal(problem.token, f"{file.path}: {problem.cause}", *problem.next_steps))
    return max(_EXIT_CODES[file.result] for file in result.files)


def _render(result: Verification) -> list[str]:
    return [line for file in result.files for line in _file_lines(file)]


def _file_lines(file: FileVerdict) -> list[str]:
    label = file.result.upper()
    if file.problem:
        return [Line(f"{label} {file.path}: {file.problem.token}", "red", label)]
    body = [file.summary, *section("This shows", file.shows), *section("It does not show", file.does_not_show)]
    return [Line(f"{label} {file.path}", "green", label), *(f"  {line}" for line in body)]
