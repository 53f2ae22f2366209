"""What a person is asked, whichever channel carries it."""

from typing import NamedTuple

from seal.kernel.strict_json import JsonObject

# Codex shows fields in the order of their names, and a call's rows must come before the question.
ROW_FIELD = "a_row"
APPROVE_FIELD = "approve"
REMEMBER_FIELD = "remember"


class Question(NamedTuple):
    server: str
    tool: str
    arguments: JsonObject
    reasons: tuple[str, ...] = ()
    """Why Seal asks, where that is more than the tool being selected."""
    warnings: tuple[str, ...] = ()
    """What must be seen before anything else, such as that this very call may already have run."""
    remember: str | None = None
    """The offer to allow more calls like this one, in words, where a rule makes it."""
    record_id: str = ""
    """The record that holds the call, for one that is too long for a form."""
