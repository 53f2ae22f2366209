"""What a route does not control."""

from contextlib import suppress

from seal.box.workspace import Workspace
from seal.clients.claude_code import mcp_json
from seal.clients.claude_code.project import checkout_root
from seal.kernel.refusal import Refusal
from seal.store.layout import CLAUDE_CODE
from seal.store.routes import Route

ALWAYS_OUTSIDE = (
    "Bash and other subprocesses",
    "direct access to the files, databases and services behind the server",
    "other clients",
    "other MCP servers",
)


def not_controlled(workspace: Workspace, route: Route | None) -> list[str]:
    """This wrapper's boundary: another server is outside it even if a wrapper of its own guards that one."""
    *lines, other_servers = ALWAYS_OUTSIDE
    others = [name for name in _declared_servers(workspace) if route is None or name != route.server]
    lines.append(f"{other_servers}: {', '.join(others)}" if others else other_servers)
    if route and route.client == CLAUDE_CODE and route.phase != "removed":
        lines.append("Claude Code run with --mcp-config, --setting-sources or another CLAUDE_CONFIG_DIR")
        if checkout_root(workspace.cwd) is None:
            lines.append("Claude Code started in a subfolder, since this project is not a git repository")
    return [*lines, "any other way to the same effect"]


def _declared_servers(workspace: Workspace) -> list[str]:
    names: set[str] = set()
    for path in mcp_json.candidate_files(workspace.cwd):
        with suppress(Refusal):
            names |= mcp_json.read_servers(path).keys()
    return sorted(names)
