"""The names of a tool's arguments, from a schema that may have any shape."""

from seal.kernel.strict_json import JsonObject


def argument_names(tool: JsonObject) -> list[str] | None:
    """None where the schema does not list them."""
    pending = [tool.get("inputSchema")]
    listings = []
    while pending:
        schema = pending.pop()
        if not isinstance(schema, dict):
            continue
        if "$ref" in schema or "patternProperties" in schema:
            return None
        if isinstance(schema.get("properties"), dict):
            listings.append(schema["properties"])
        for combinator in ("allOf", "anyOf", "oneOf"):
            if isinstance(schema.get(combinator), list):
                pending += schema[combinator]
    return [name for listing in listings for name in listing] if listings else None
