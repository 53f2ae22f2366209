"""What the gate would do with a call. Nothing is started and nothing is recorded."""

from dataclasses import dataclass

from seal.box.terms import command_for, policy_file_differs
from seal.box.workspace import Workspace
from seal.clients.drift import route_drift
from seal.gate.decisions import PathResolver
from seal.kernel.pins import Pins, as_tools
from seal.kernel.policy.document import describe
from seal.kernel.strict_json import JsonObject
from seal.kernel.verdict import Inputs, decide
from seal.store import route_notes
from seal.store.routes import route_policy


@dataclass(frozen=True)
class Explanation:
    server: str
    tool: str
    action: str
    token: str | None
    rules: list[str]
    reasons: list[str]
    resolved: dict[str, str | None]
    update: str | None
    """The command that takes the policy file, if that no longer says what was pinned."""


def explain(workspace: Workspace, server: str, client: str | None, tool: str, arguments: JsonObject) -> Explanation:
    route = workspace.protected(server, client)
    pinned = route_notes.read_pins(route)
    pins = Pins(pinned)
    pins.observe(as_tools(route_notes.last_listed(route, pinned) or {}), first_page=True, last_page=True)
    inputs = Inputs(pin=pins.of(tool), channel="approver" if route.approvers else "client")
    if drift := route_drift(route):
        inputs["fault"] = drift.token
    resolve = PathResolver()
    action, token, ruling = decide(route_policy(route), tool, arguments, inputs, resolve)
    spelled_out = {line.partition(":")[0]: line for line in describe(route.policy)}
    rules = [spelled_out.get(name, name) for name in ruling.rules]
    reasons = [*([drift.cause] if drift else []), *ruling.reasons]
    update = command_for("update", route) if policy_file_differs(route) else None
    return Explanation(server, tool, action, token, rules, reasons, resolve.resolved, update)
