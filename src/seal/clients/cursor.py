"""Cursor: `mcpServers` in `.cursor/mcp.json`. These rules are from descriptions of Cursor, not measured on it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from seal.clients.claude_code.project import checkout_root
from seal.clients.entries import Entry
from seal.clients.file_client import FileClient
from seal.clients.wrapped import Wrapping
from seal.kernel.strict_json import JsonObject
from seal.store.files import read_bytes
from seal.store.routes import Route

_VARIABLE = r"\$\{([^}]*)\}"


class Cursor(FileClient):
    name, title = "cursor", "Cursor"
    unseen = ("servers that plugins, editor extensions or a team's dashboard add",)
    unpinned = ("disabled",)
    variable = _VARIABLE

    def files(self, cwd: str) -> list[tuple[str, str]]:
        folders = dict.fromkeys([cwd, checkout_root(cwd) or cwd])
        in_project = [("project", f"{folder}/.cursor/mcp.json") for folder in folders]
        return [*in_project, ("user", os.path.expanduser("~/.cursor/mcp.json"))]

    def expand(self, text: str, environment: Mapping[str, str], cwd: str) -> str:
        root = checkout_root(cwd) or cwd
        known = {"userHome": os.path.expanduser("~"), "pathSeparator": "/", "/": "/"}
        known |= {"workspaceFolder": root, "workspaceFolderBasename": os.path.basename(root)}

        def replace(found: re.Match[str]) -> str:
            return environment.get(found[1][4:], "") if found[1].startswith("env:") else known.get(found[1], found[0])

        return re.sub(_VARIABLE, replace, text)

    def inherited(self, value: JsonObject, cwd: str) -> Mapping[str, str]:
        lines = ""
        with suppress(OSError, KeyError):
            path = os.path.join(checkout_root(cwd) or cwd, self.expand(str(value["envFile"]), os.environ, cwd))
            lines = read_bytes(path).decode("utf-8-sig", "replace")
        pairs = re.findall(r"(?m)^(?:export )?(\w+)=(.*)", lines)
        return {**os.environ, **{name: text.strip().strip("\"'") for name, text in pairs}}

    def remote(self, value: JsonObject, environment: Mapping[str, str], cwd: str) -> JsonObject:
        return self.expanded_remote(value, environment, cwd)

    def remote_wrapping(self, value: JsonObject, target: str) -> Wrapping:
        added = self.passing_on(value, self.variables_in(value, r"\$\{env:(\w+)\}"), "${env:%s}")
        return Wrapping(target, ("type", "headers", "auth"), added)

    def timeout_ms(self, entry: Entry) -> int | None:
        return None

    def bypasses(self, route: Route, cwd: str) -> list[str]:
        return ["Cursor in a project that has its own entry of this name"] if route.source["kind"] == "user" else []


CLIENT = Cursor()
