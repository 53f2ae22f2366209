"""Reads a server's line, and labels the server's own dialogs.

A client must read a server's line as Seal did, or a server could slip an unlabelled dialog past. So an odd line is
passed on only as rewritten from Seal's reading of it. It never ends the session.
"""

import re
from typing import Any

import jiter

from seal.kernel.frames import has_inner_carriage_return
from seal.kernel.strict_json import JsonObject, parse
from seal.kernel.text import fold, visible
from seal.kernel.wire import encode, member

_ENVELOPE = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})
# Matches every escape, so that an escaped backslash is never taken for the start of one.
_ESCAPE = r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)"


def read_server_line(line: bytes) -> list[tuple[JsonObject, bytes]]:
    """Each message in the line, with the bytes that stand for it. Raises ValueError if there is no JSON to be had."""
    try:
        value, as_sent = parse(line), not has_inner_carriage_return(line)
    except ValueError:
        value, as_sent = _parse_leniently(line), False
    if as_sent and type(value) is dict and value.keys() <= _ENVELOPE:
        return [(value, line)]
    messages = value if type(value) is list else [value]
    if not all(type(message) is dict for message in messages):
        raise ValueError("not a JSON-RPC message")
    cleaned = [{k: v for k, v in each.items() if k in _ENVELOPE or fold(k) not in _ENVELOPE} for each in messages]
    return [(message, line if as_sent and message == value else encode(message)) for message in cleaned]


def _parse_leniently(line: bytes) -> Any:
    text = re.sub(_ESCAPE, lambda found: "\ufffd" if found[1] else found[0], line.decode("utf-8-sig", "replace"))
    return jiter.from_json(text.encode(), allow_inf_nan=True, float_mode="lossless-float")


def label_dialogs(message: JsonObject, server: str) -> bool:
    """Marks each dialog in a server's message as the server's own. Says whether there was one."""
    forms: list[Any] = [message.get("params")] if message.get("method") == "elicitation/create" else []
    for body in message.get("params"), message.get("result"):
        for request in member(body, "inputRequests").values():
            if type(request) is dict and request.get("method") == "elicitation/create":
                forms.append(request.get("params"))
    if "error" in message and type(listed := member(message["error"], "data").get("elicitations")) is list:
        forms += listed
    for form in forms:
        if type(form) is dict:
            _label(form, server)
    return bool(forms)


def _label(form: JsonObject, server: str) -> None:
    # Control characters could paint over the label, and a client that folds case could prefer another "Message".
    lines = str(form.get("message", "")).replace("\r\n", "\n").split("\n")
    for key in [key for key in form if key != "message" and fold(key) == "message"]:
        del form[key]
    form["message"] = f"[Not from Seal. The server {visible(server)} asks:] " + "\n".join(map(visible, lines))
