"""Makes Claude Code start a server of this project's .mcp.json behind the gate. The file itself is not touched."""

from argparse import ArgumentParser, Namespace

from seal.box.protect import Protected, protect
from seal.box.tools import tools
from seal.box.workspace import Workspace
from seal.cli import options, route_text
from seal.cli.output import report
from seal.cli.terminal import is_interactive
from seal.kernel.text import counted

_UNGATED_NAMED = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("server", metavar="SERVER")
    options.add_terms(parser)
    options.add_timeout(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> int:
    workspace, terms = Workspace.here(), options.terms_of(arguments)
    if not terms.selection and terms.policy_file is None and is_interactive():
        from seal.cli.checklist import choose_tools

        terms = terms._replace(selection=choose_tools(tools(workspace, arguments.server, None, arguments.timeout_ms)))
    result = protect(workspace, arguments.server, terms, arguments.timeout_ms)
    report("protect", result, _render, as_json=arguments.json)
    return 0


def _render(result: Protected) -> list[str]:
    named, rest = result.ungated[:_UNGATED_NAMED], len(result.ungated) - _UNGATED_NAMED
    scope = (
        f"Protection scope: {counted(len(result.ungated), 'other tool')} NOT APPROVAL-GATED (they pass through Seal)"
    )
    return [
        f"Project .mcp.json hash before protect: {result.config_sha256}",
        *route_text.overview(result.route),
        scope + (f": {', '.join(named)}" if named else "") + (f" and {rest} more" if rest > 0 else ""),
        *route_text.observations(result.route),
        f"State: {result.route.record}",
        *route_text.guidance(result.route),
    ]
