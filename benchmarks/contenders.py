"""How each proxy is put in front of the fake server. Every function returns the command line."""

import json
import sys
from pathlib import Path

ALLOW_RULE = '[[rule]]\ntool = "erase"\nwhen = "args.text.size() > 0"\naction = "allow"\n'
DENY_RULE = """[[rule]]\ntool = "{tool}"\nwhen = 'args.text.startsWith("no{number}")'\naction = "deny"\n"""
FASTMCP_PROXY = """
import sys
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
create_proxy(StdioTransport(sys.argv[1], sys.argv[2:])).run(show_banner=False, log_level="WARNING")
"""
PEER_ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_TELEMETRY_MODE": "off",
    "AGENTMESH_PROXY_ALLOWED_TARGETS": Path(sys.executable).name,
}


def direct(project, _programs):
    return project.server("no-log")


def seal(project, _programs, *options):
    """The command that Claude Code would start."""
    project.declare("no-log")
    project.protect("erase", *options)
    return [project.override()["command"], *project.override()["args"]]


def seal_rule(project, programs, policy=ALLOW_RULE):
    (project.dir / "seal.toml").write_text(policy)
    return seal(project, programs, "--policy", "seal.toml")


def seal_200_rules(project, programs):
    """One in ten is about the tool that gets called."""
    tools = ["erase" if number % 10 == 0 else f"tool_{number}" for number in range(1, 200)]
    denials = [DENY_RULE.format(tool=tool, number=number) for number, tool in enumerate(tools)]
    return seal_rule(project, programs, ALLOW_RULE + "".join(denials))


def obsigno(project, programs):
    return [programs / "obsigno-mcp", "--server-id", "up", "--", *project.server("no-log")]


def agt(project, programs):
    target = [f"--target={word}" for word in project.server("no-log")]
    return [programs / "agentmesh", "proxy", "--policy", "permissive", "--no-footer", *target]


def shugo(project, programs):
    command, *args = project.server("no-log")
    config = {
        "version": "0.1",
        "defaults": {"decision": "deny", "on_error": "deny"},
        "rules": [{"id": "all", "match": {"server": "up", "tool": "*"}, "decision": "allow"}],
        "upstreams": {"up": {"command": command, "args": args}},
    }
    (project.dir / "shugo.yaml").write_text(json.dumps(config))
    return [programs / "shugo", "serve", "--config", "shugo.yaml"]


def fastmcp(project, programs):
    return [programs / "python", "-c", FASTMCP_PROXY, *project.server("no-log")]


PEERS = {"obsigno": obsigno, "agt": agt, "shugo": shugo, "fastmcp": fastmcp}
CONTENDERS = {"direct": direct, "seal": seal, "seal-rule": seal_rule, "seal-200-rules": seal_200_rules, **PEERS}
