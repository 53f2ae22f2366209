"""A short glimpse of a call's arguments, without what looks like a secret. It guesses, so it can miss one."""

import re

from seal.kernel.strict_json import JsonObject, compact

MASK = "***"

_GLIMPSE = 120
# A secret that starts inside the glimpse must be seen far enough to be recognised.
_EXAMINED = 600
_NAME = (
    r"pass(?:w(?:or)?d|phrase|code)|pwd|secret|token|credential|auth(?!or(?!i[sz]))|cookie"
    r"|(?:api|access|private|ssh|signing|encryption|master|license).?key|[_-]pass(?![a-z])|(?-i:_KEY)(?![a-z])"
)
_SECRET_NAME = re.compile(rf"{_NAME}|^(?:pass|pin|otp)$", re.IGNORECASE | re.ASCII)
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s,;&]+)"""
# Group 1 is what announces the secret, and stays.
_ANNOUNCED = re.compile(
    rf"""((?:{_NAME})[\w-]{{0,20}}\\?["']?\s*(?:=>|[=:]=?)\s*(?:(?:bearer|basic|token)\s+)?|\bbearer\s+|identified\s+by\s+"""
    r"""|[?&](?:key|sig|signature)=|<password>|\s(?:-u|--user)\s+[^\s:]{1,64}:|\bmysql\w*\s[^|;&]{0,80}?(?<=\s)-p"""
    rf"""|password\s+(?=["'])|--[\w-]{{0,20}}(?:{_NAME})\s+){_VALUE}""",
    re.IGNORECASE | re.ASCII,
)
_IN_URL = re.compile(r"(://[^/\s:@]*:)[^/\s]+(?=@)")
_BY_SHAPE = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*|\beyJ[\w-]{8,}\.[\w.-]+|\b(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|pypi-|hf_|AIza)[\w-]{12,}"
    r"|(?<![A-Za-z0-9+])(?=[A-Za-z+]*[0-9])(?=[0-9+]*[A-Za-z])[A-Za-z0-9+]{28,}=*"
)


def glimpse(arguments: JsonObject) -> str:
    text = ""
    for name, value in arguments.items():
        text += f"{mask(name)}={compact(_masked(_named(name, arguments), value, 0)).decode()} "
        if len(text) > _GLIMPSE + 1:
            return text[: _GLIMPSE - 1] + "…"
    return text.rstrip()


def mask(text: str) -> str:
    examined = _IN_URL.sub(rf"\1{MASK}", _ANNOUNCED.sub(rf"\1{MASK}", text[:_EXAMINED]))
    masked = _BY_SHAPE.sub(MASK, examined)
    # The last word may be the start of a secret that was cut too short to be recognised.
    return masked if len(text) <= _EXAMINED else masked[: max(len(masked) - 40, len(MASK))] + "…"


def _named(key: str, holder: JsonObject) -> str:
    """Headers and variables often come as {"name": "API_KEY", "value": ...}."""
    if key not in ("value", "Value"):
        return key
    return next((str(holder[label]) for label in ("name", "key", "Name", "Key") if label in holder), key)


def _masked(name: str, value: object, depth: int) -> object:
    if _SECRET_NAME.search(name[:_EXAMINED]) and not isinstance(value, bool | None):
        return MASK
    if isinstance(value, dict | list) and depth > 4:
        return "…"
    if isinstance(value, dict):
        members = list(value.items())[:12]
        shown = {mask(key): _masked(_named(key, value), each, depth + 1) for key, each in members}
        return shown | ({"…": "…"} if len(value) > len(members) else {})
    if isinstance(value, list):
        flags = [
            "",
            *(each if isinstance(each, str) and re.fullmatch(r"--[\w-]+", each) else "" for each in value[:12]),
        ]
        items = [_masked(flag, each, depth + 1) for flag, each in zip(flags, value[:12], strict=False)]
        return items + (["…"] if len(value) > len(items) else [])
    return mask(value) if isinstance(value, str) else value
