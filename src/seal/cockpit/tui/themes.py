"""The page's colours, for a terminal."""

from textual.theme import Theme

DARK = Theme(
    "seal-dark",
    primary="#7d77f5",
    secondary="#4fb8c6",
    warning="#e0a63c",
    error="#ee5f6b",
    success="#3fbf73",
    accent="#b583f5",
    foreground="#e8e8ef",
    background="#15161b",
    surface="#1d1e26",
    panel="#2a2c36",
)
LIGHT = Theme(
    "seal-light",
    primary="#4f46d9",
    secondary="#0b7c8a",
    warning="#b87400",
    error="#c62f3c",
    success="#1a8a49",
    accent="#7a2fc4",
    foreground="#1b1c24",
    background="#ffffff",
    surface="#f3f3f7",
    panel="#e3e3ea",
    dark=False,
)
