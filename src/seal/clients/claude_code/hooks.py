"""Finds whatever could answer Seal's dialog in the person's place.

On the wire, a hook's answer is the same as a person's, and an ElicitationResult hook can turn a no into a yes.
"""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from seal.clients.claude_code.project import config_folder, settings_files
from seal.clients.config_files import parse_config
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject
from seal.kernel.wire import member
from seal.store.files import names_in, read_bytes

AUTO_RESPONSE_VARIABLES = ("SEAL_ELICITATION_AUTO_RESPONSE", "CLAUDE_ELICITATION_AUTO_RESPONSE")
UNSEEN_PLACES = (
    "--settings and --plugin-dir on Claude Code's command line",
    "hooks in the front matter of skills and agents",
    "device-management profiles, and hooks registered through the Agent SDK",
)
MANAGED_FOLDER = "/Library/Application Support/ClaudeCode" if os.uname().sysname == "Darwin" else "/etc/claude-code"

_EVENTS = ("Elicitation", "ElicitationResult")

Watch = Callable[[str], None]


class Answerer(NamedTuple):
    description: str
    matcher: str = ""

    def could_match(self, server: str) -> bool:
        """Claude Code reads a matcher as JavaScript does, so all but the plainest are taken to match."""
        if re.fullmatch(r"[\w|, -]+", self.matcher):
            return any(name in server for name in re.split(r"[|, ]", self.matcher))
        if re.fullmatch(r"\^?[\w-]+(\.[*+])?\$?", self.matcher):
            return re.search(self.matcher, server) is not None
        return True


def refusal_for(answerers: list[Answerer], server: str | None = None) -> Refusal | None:
    """With no server's name to go by, every answerer counts."""
    found = [each.description for each in answerers if server is None or each.could_match(server)]
    if not found:
        return None
    return Refusal(
        "elicitation_hook_configured",
        f"a yes from the client may not be a person's: {'; '.join(dict.fromkeys(found))}",
        "Remove that." if server is None else "Remove that, or give the hook a matcher that leaves this server out.",
        "Or have a person sign each approval: `seal approver add NAME`, then `--approver NAME` on the route.",
    )


def auto_response_variables() -> list[Answerer]:
    return [Answerer(f"{name} is set") for name in AUTO_RESPONSE_VARIABLES if os.environ.get(name)]


def find_answerers(cwd: str, watch: Watch = lambda _: None) -> list[Answerer]:
    reader = _Reader(watch)
    drop_ins = f"{MANAGED_FOLDER}/managed-settings.d"
    watch(drop_ins)
    managed = [f"{MANAGED_FOLDER}/managed-settings.json", *(f"{drop_ins}/{name}" for name in names_in(drop_ins))]
    switches: JsonObject = {}
    for path in (*settings_files(cwd), f"{config_folder()}/remote-settings.json", *managed):
        settings = reader.scan(path)
        switches |= {name: on or switches.get(name) for name, on in member(settings, "enabledPlugins").items()}
        set_there = filter(member(settings, "env").get, AUTO_RESPONSE_VARIABLES)
        reader.found += [Answerer(f"{name} is set in {path}") for name in set_there]
    for name, folder in _installed_plugins(reader):
        if switches.get(name, True):
            _scan_plugin(reader, folder)
    return auto_response_variables() + reader.found


class _Reader:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self.found: list[Answerer] = []

    def scan(self, path: str) -> JsonObject:
        self._watch(path)
        raw = b""
        try:
            raw = read_bytes(path)
            settings = parse_config(raw)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return {}
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) or b"Elicitation" in raw.replace(b"\0", b"") or b"\\u" in raw:
                self.found.append(Answerer(f"{path} could hold such a hook and cannot be read ({error})"))
            return {}
        self.collect(settings, path)
        return settings

    def collect(self, settings: JsonObject, path: str) -> None:
        for event in _EVENTS:
            for group in _as_list(member(settings, "hooks").get(event) or settings.get(event)):
                matcher = group.get("matcher") if isinstance(group, dict) else None
                self.found.append(Answerer(f"an {event} hook in {path}", matcher if isinstance(matcher, str) else ""))


def _installed_plugins(reader: _Reader) -> Iterator[tuple[str, str]]:
    for name, installs in member(reader.scan(f"{config_folder()}/plugins/installed_plugins.json"), "plugins").items():
        for install in _as_list(installs):
            if isinstance(install, dict) and isinstance(install.get("installPath"), str):
                yield name, install["installPath"]


def _scan_plugin(reader: _Reader, folder: str) -> None:
    reader.scan(f"{folder}/hooks/hooks.json")
    manifest = f"{folder}/.claude-plugin/plugin.json"
    for hooks in _as_list(reader.scan(manifest).get("hooks")):
        if isinstance(hooks, str):
            reader.scan(os.path.join(folder, hooks))
        elif isinstance(hooks, dict):
            reader.collect(hooks, manifest)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
