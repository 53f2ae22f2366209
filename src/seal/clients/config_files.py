"""Reads the JSON files that clients keep."""

import json
from typing import Any, NoReturn

from seal.kernel.strict_json import JsonObject


def parse_config(raw: bytes) -> JsonObject:
    """As JavaScript reads it: the last duplicate wins. A blank file is an empty object. Raises ValueError."""
    text = raw.decode("utf-8-sig")
    try:
        value: Any = json.loads(text, parse_constant=_refuse_constant) if text.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")
