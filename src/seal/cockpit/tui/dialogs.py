"""The two questions that the terminal app asks."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Select, Static


class Confirm(ModalScreen[bool]):
    BINDINGS = [("y", "dismiss(True)"), ("n,escape", "dismiss(False)")]  # noqa: RUF012

    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self._title, self._text = title, text

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Content(self._title), classes="title")
            yield Static(Content(self._text))
            yield Static("y goes ahead, and Esc does not", classes="hint")


class Passphrase(ModalScreen[tuple[str, str] | None]):
    """Gives the approver's name and the passphrase."""

    AUTO_FOCUS = "Input"
    BINDINGS = [("escape", "dismiss")]  # noqa: RUF012

    def __init__(self, title: str, names: list[str]) -> None:
        super().__init__()
        self._title, self._names = title, names

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Content(self._title), classes="title")
            if self._names[1:]:
                yield Select([(Content(name), name) for name in self._names], allow_blank=False, compact=True)
            whose = "that key" if self._names[1:] else self._names[0]
            yield Input(
                password=True,
                compact=True,
                placeholder=f"Passphrase of {whose}",
            )
            yield Static("Enter signs, and Esc leaves it waiting", classes="hint")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        name = str(self.query_one(Select).value) if self._names[1:] else self._names[0]
        self.dismiss((name, event.value))
