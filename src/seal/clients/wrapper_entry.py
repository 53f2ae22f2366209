"""The entry that makes a client start Seal's wrapper."""

import sys

from seal.kernel.strict_json import JsonObject

PROXY_ARGUMENTS = ["__proxy", "--protect-state"]


def seal_command() -> list[str]:
    """This installation, in a form that imports nothing from the working folder (-P) or from PYTHONPATH (-E)."""
    return [sys.executable, "-E", "-P", "-m", "seal"]


def wrapper_entry(state_file: str, replaces: JsonObject) -> JsonObject:
    """A client takes an entry whole, so what it acts on itself is carried over from the one that is replaced."""
    command, *flags = seal_command()
    carried: JsonObject = {name: replaces[name] for name in ("timeout", "alwaysLoad") if name in replaces}
    return {"type": "stdio", "command": command, "args": [*flags, *PROXY_ARGUMENTS, state_file], **carried}


def served_record(entry: object) -> str | None:
    """The record that an entry has Seal serve, or None if it does not start Seal."""
    args = entry.get("args") if isinstance(entry, dict) else None
    if isinstance(args, list) and args[-3:-1] == PROXY_ARGUMENTS and isinstance(args[-1], str):
        return args[-1]
    return None
