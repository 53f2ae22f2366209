"""Starts a server behind the gate and speaks MCP on stdin and stdout. Use it as the command in any client's config."""

from argparse import ArgumentParser, Namespace

from seal.box.workspace import Workspace
from seal.box.wrap import activate_wrap
from seal.cli import options
from seal.gate.main import serve


def configure(parser: ArgumentParser) -> None:
    parser.usage = "seal wrap NAME TOOL... [options] -- COMMAND..."
    parser.add_argument("server", metavar="NAME", help="what records and dialogs call this server")
    options.add_terms(parser)
    parser.set_defaults(command=[])


def run(arguments: Namespace) -> int:
    if not arguments.command or not arguments.server:
        arguments.usage_error("give a name, and the server's command after --")
    return serve(
        lambda: activate_wrap(Workspace.here(), arguments.server, options.terms_of(arguments), arguments.command)
    )
