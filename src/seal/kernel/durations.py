"""Durations as people write them: `500ms`, `90s`, `15m`, `1h30m`, `7d`."""

import re

_UNIT_MS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_PART = r"([0-9]{1,7}) *(ms|[smhd]) *"


def parse_duration(text: str) -> int:
    """Milliseconds. Raises ValueError unless `text` is a duration above zero."""
    spelled = text.strip().lower()
    parts = re.findall(_PART, spelled) if re.fullmatch(f"(?:{_PART}){{1,5}}", spelled) else []
    milliseconds = sum(int(count) * _UNIT_MS[unit] for count, unit in parts)
    if not milliseconds:
        raise ValueError(f'"{text}" is not a duration above zero, such as 90s, 15m or 2h')
    return milliseconds


def format_duration(milliseconds: int) -> str:
    parts = []
    for unit, size in _UNIT_MS.items():
        count, milliseconds = divmod(milliseconds, size)
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
