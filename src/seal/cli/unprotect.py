"""Removes Seal's override for a server, or puts its entry back as it was.

Its receipts and its records in the ledger stay.
"""

from argparse import ArgumentParser, Namespace

from seal.box.unprotect import Unprotected, unprotect
from seal.box.workspace import Workspace
from seal.cli import options, route_text
from seal.cli.output import report, section


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("server", metavar="SERVER")
    parser.add_argument(
        "--keep-override", action="store_true", help="end the route although another entry has replaced Seal's"
    )
    options.add_client(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> int:
    result = unprotect(Workspace.here(), arguments.server, arguments.client, keep_override=arguments.keep_override)
    report("unprotect", result, _render, as_json=arguments.json)
    return 0


def _render(result: Unprotected) -> list[str]:
    if result.route is None:
        return [f'Removed Seal\'s override for "{result.server}", which had no record left. It is now outside Seal.']
    hashes = (
        {"before unprotect": result.sha256_before, "after unprotect": result.sha256_after} if result.config_file else {}
    )
    return [
        *(line for when, each in hashes.items() for line in route_text.config_hash(result.route, when, each)),
        *route_text.overview(result.route),
        *section("Next", ["Run `seal status` to confirm that the route is outside Seal."]),
        *section("Undo", [result.undo] if result.undo else []),
    ]
