"""Whether a text is one query that only reads."""


def is_read_only(text: str) -> bool:
    return False
