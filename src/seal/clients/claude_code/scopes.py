"""Every server that Claude Code would load in a folder: managed, local, project, user and plugin."""

import os
import shlex
from collections.abc import Iterator

from seal.clients.claude_code import hooks, local_scope, mcp_json
from seal.clients.claude_code.project import config_file, config_folder, project_key, settings_files
from seal.clients.client import Declared
from seal.clients.config_files import parse_config
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject
from seal.kernel.wire import member
from seal.store.files import read_bytes

MANAGED_FILE = f"{hooks.MANAGED_FOLDER}/managed-mcp.json"


def declarations(cwd: str) -> Iterator[Declared | Refusal]:
    project, settings = project_key(cwd), [_read_leniently(path) for path in settings_files(cwd)]
    try:
        config = local_scope.read_config()
    except Refusal as problem:
        config = {}
        yield problem
    choices = [member(member(config, "projects"), project), *settings]
    for each in _in_order(cwd, project, config, settings):
        yield each._replace(off=each.off or _why_off(each, choices)) if isinstance(each, Declared) else each


def _in_order(cwd: str, project: str, config: JsonObject, settings: list[JsonObject]) -> Iterator[Declared | Refusal]:
    ask = f"Ask whoever keeps {MANAGED_FILE} to start this server through `seal wrap`."
    for name, value in member(_read_leniently(MANAGED_FILE), "mcpServers").items():
        yield Declared(name, "managed", MANAGED_FILE, value, recipe=(ask,))
    for name, value in local_scope.entries_in(config, project).items():
        yield Declared(name, "local", config_file(), value)
    for path in mcp_json.candidate_files(cwd):
        try:
            yield from (Declared(name, "project", path, value) for name, value in mcp_json.read_servers(path).items())
        except Refusal as problem:
            yield problem
    for name, value in member(config, "mcpServers").items():
        yield Declared(name, "user", config_file(), value)
    yield from _plugin_servers(project, settings)


def _why_off(declared: Declared, choices: list[JsonObject]) -> str | None:
    try:
        mcp_json.checked_entry(declared.value, declared.server, declared.path)
    except Refusal:
        return "its entry is invalid"
    for switch in ("disabledMcpServers", "disabledMcpjsonServers")[: 1 + (declared.scope == "project")]:
        if any(isinstance(each.get(switch), list) and declared.server in each[switch] for each in choices):
            return f"it is in {switch}"
    return None


def _plugin_servers(project: str, settings: list[JsonObject]) -> Iterator[Declared]:
    switches = {name: on for each in settings for name, on in member(each, "enabledPlugins").items()}
    installed = member(_read_leniently(f"{config_folder()}/plugins/installed_plugins.json"), "plugins")
    for plugin, installs in installed.items():
        for install in installs if isinstance(installs, list) else [installs]:
            folder = install.get("installPath") if isinstance(install, dict) else None
            if isinstance(folder, str) and switches.get(plugin) and install.get("projectPath", project) == project:
                yield from _servers_of(plugin.partition("@")[0], folder)


def _servers_of(plugin: str, folder: str) -> Iterator[Declared]:
    manifest = f"{folder}/.claude-plugin/plugin.json"
    listed = _read_leniently(manifest).get("mcpServers")
    for part in [*(listed if isinstance(listed, list) else [listed]), ".mcp.json"]:
        path = os.path.normpath(os.path.join(folder, part)) if isinstance(part, str) else manifest
        servers = _read_leniently(path) if isinstance(part, str) else part if isinstance(part, dict) else {}
        for name, value in (member(servers, "mcpServers") or servers).items():
            known_as = f"plugin:{plugin}:{name}"
            recipe = (
                f'Copy the entry "{name}" from {path}, writing {folder} for ${{CLAUDE_PLUGIN_ROOT}}.',
                f"Add it as your own: `claude mcp add-json --scope local {shlex.quote(name)} 'THAT ENTRY'`.",
                f"In Claude Code, run `/mcp` and disable {known_as}, so that only your copy runs.",
            )
            yield Declared(known_as, "plugin", path, value, recipe=recipe)


def _read_leniently(path: str) -> JsonObject:
    try:
        return parse_config(read_bytes(path))
    except (OSError, ValueError):
        return {}
