"""The approval form."""

from seal.kernel.call_text import call_lines, name_text
from seal.kernel.question import APPROVE_FIELD, REMEMBER_FIELD, Question
from seal.kernel.strict_json import JsonObject
from seal.kernel.text import visible

__all__ = ["build_form", "call_lines"]


def build_form(question: Question) -> JsonObject:
    """The params of an `elicitation/create` request."""
    title = f"Seal: run {name_text(question.tool)} on {name_text(question.server)}?"
    lines = [title, *map(visible, question.warnings + question.reasons), *call_lines(question.arguments)]
    fields = {APPROVE_FIELD: {"type": "boolean", "title": "Approve", "default": False}}
    if question.remember:
        fields[REMEMBER_FIELD] = {"type": "boolean", "title": "Remember", "default": False}
    schema = {"type": "object", "properties": fields, "required": [APPROVE_FIELD]}
    return {"message": "\n".join(lines), "requestedSchema": schema}
