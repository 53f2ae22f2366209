"""A call's arguments as text. Nothing is left out, and different arguments never give the same text.

    path: "notes.txt"         a string is always in quotes or behind bars
    limit: 1.10
    edits:
      [0]:
        text:
        | first line          one bar for each line of the string
        | second line\\s       a space that would not show
"""

import re
from collections.abc import Iterator
from typing import Any

from seal.kernel import strict_json
from seal.kernel.strict_json import Digits, JsonObject
from seal.kernel.text import visible

NO_ARGUMENTS = "(no arguments)"
_INLINE_CHARACTERS = 56
# Deeper values stay on one line, or indentation would multiply the size of the text.
_INDENTED_LEVELS = 4
_is_plain_name = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*").fullmatch


def call_lines(arguments: JsonObject) -> list[str]:
    """Lines that are safe to print on a terminal, not wrapped."""
    return list(_member_lines(arguments, 0)) or [NO_ARGUMENTS]


def name_text(name: str) -> str:
    return name if _is_plain_name(name) else _quoted(name)


def show_last_space(line: str) -> str:
    return line[:-1] + "\\s" if line.endswith(" ") else line


def _member_lines(container: JsonObject | list[Any], level: int) -> Iterator[str]:
    indent = "  " * level
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        label = f"{indent}{name_text(key)}:" if isinstance(key, str) else f"{indent}[{key}]:"
        if isinstance(value, str) and "\n" in value:
            yield label
            yield from (_barred(line, indent) for line in value.split("\n"))
        elif _unfolds(value, text := _inline(value), level):
            yield label
            yield from _member_lines(value, level + 1)
        else:
            yield f"{label} {text}"


def _unfolds(value: object, inline: str, level: int) -> bool:
    """Whether a list or object gets a line for each member. One without text in it is denser as it is."""
    if not isinstance(value, dict | list) or level == _INDENTED_LEVELS or '"' not in inline:
        return False
    return len(inline) > _INLINE_CHARACTERS or "\\n" in inline


def _inline(value: object) -> str:
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_quoted(key)}: {_inline(member)}" for key, member in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return str(value) if type(value) in (int, Digits) else strict_json.compact(value).decode()


def _barred(line: str, indent: str) -> str:
    return f"{indent}| {show_last_space(_escaped(line))}" if line else f"{indent}|"


def _quoted(text: str) -> str:
    return '"' + _escaped(text).replace('"', '\\"') + '"'


def _escaped(text: str) -> str:
    return visible(text.replace("\\", "\\\\"))
