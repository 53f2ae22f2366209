"""The people whose signature a route can require."""

import os
from dataclasses import dataclass, field

from seal.kernel.approver_keys import ED25519, PASSKEY, fingerprint, is_usable, kind_of
from seal.kernel.refusal import Refusal
from seal.kernel.strict_json import JsonObject
from seal.store import approver_files
from seal.store.approver_files import approver_file, enrolled_names, load_approver
from seal.store.files import names_in, remove, write_json
from seal.store.layout import DataFolder
from seal.store.locks import operation_lock
from seal.store.routes import Route

SHORTEST_PASSPHRASE = 8


@dataclass(frozen=True)
class PinningRoute:
    project: str
    client: str
    server: str
    unpin: str
    """The command, run in the project, that takes this approver off the route."""


@dataclass(frozen=True)
class Approver:
    name: str
    kind: str | None = None
    """`passphrase` or `passkey`."""
    key: str | None = None
    """Portable: `seal verify --approver` takes it on any machine."""
    fingerprint: str | None = None
    routes: list[PinningRoute] = field(default_factory=list)
    problem: Refusal | None = None


@dataclass(frozen=True)
class Approvers:
    approvers: list[Approver]


def list_approvers(data: DataFolder) -> Approvers:
    routes = _routes(data)
    return Approvers([_describe(data, name, routes) for name in enrolled_names(data)])


def add_approver(data: DataFolder, name: str, passphrase: str) -> Approver:
    require_free_name(data, name)
    require_long_enough(passphrase)
    return enrol(data, name, approver_files.new_locked_key(passphrase))


def require_long_enough(passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        cause = f"a passphrase needs at least {SHORTEST_PASSPHRASE} characters"
        raise Refusal("passphrase_weak", cause, "Use several random words: an agent may be able to read the key file.")


def require_free_name(data: DataFolder, name: str) -> None:
    if not approver_files.is_name(name):
        fix = "Use up to 48 letters, digits and . _ @ + -, starting with a letter or digit."
        raise Refusal("approver_name_invalid", f'"{name}" cannot be an approver\'s name', fix)
    if taken := next((each for each in enrolled_names(data) if each.casefold() == name.casefold()), None):
        fix = f"Choose another name, or first run `seal approver remove {taken}`."
        raise Refusal("approver_exists", f'approver "{taken}" is already enrolled', fix)


def enrol(data: DataFolder, name: str, key_members: JsonObject) -> Approver:
    from seal.box import events

    with operation_lock(approver_files.approvers_folder(data)):
        require_free_name(data, name)
        events.record(data, "approver_add", {"name": name, "approver_key": key_members["key"]})
        write_json(approver_file(data, name), {"schema": approver_files.SCHEMA, **key_members})
    return _describe(data, name, [])


def remove_approver(data: DataFolder, name: str) -> Approver:
    """Deletes the enrolment. The routes in the result go on trusting the key until they are updated."""
    from seal.box import events

    with operation_lock(approver_files.approvers_folder(data)):
        approver_files.require_enrolled(data, name)
        approver = _describe(data, name, _routes(data))
        events.record(data, "approver_remove", {"name": name, "approver_key": approver.key})
        remove(approver_file(data, name))
    return approver


def pin_approvers(data: DataFolder, names: list[str]) -> list[JsonObject]:
    """The public keys of enrolled approvers, as a route keeps them."""
    return [{"name": name, "key": load_approver(data, name)["key"]} for name in dict.fromkeys(names)]


def read_approver_key(data: DataFolder, name_or_key_or_file: str) -> JsonObject:
    """A key to trust, with a `name` if it is enrolled here. Raises ValueError."""
    given = name_or_key_or_file.strip()
    if given in enrolled_names(data):
        try:
            return pin_approvers(data, [given])[0]
        except Refusal as problem:
            raise ValueError(problem.cause) from None
    key = given if given.startswith((ED25519, PASSKEY)) else _key_in_file(name_or_key_or_file)
    if not is_usable(key):
        raise ValueError(f"{given} is not a sound approver's key; `seal approver list` prints them")
    return {"name": "", "key": key}


def _key_in_file(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            words = file.read(1 << 16).replace('"', " ").split()
    except OSError as error:
        cause = f"{path} is not an enrolled approver, a key from `seal approver list` or a readable file"
        raise ValueError(f"{cause} ({error.strerror})") from None
    keys = {word for word in words if word.startswith((ED25519, PASSKEY)) and word not in (ED25519, PASSKEY)}
    if len(keys) != 1:
        raise ValueError(f"{path} holds {len(keys)} approvers' keys, not one")
    return keys.pop()


def _describe(data: DataFolder, name: str, routes: list[Route]) -> Approver:
    try:
        key = load_approver(data, name)["key"]
    except Refusal as problem:
        return Approver(name, routes=_pinning(routes, "name", name), problem=problem)
    return Approver(name, kind_of(key), key, fingerprint(key), _pinning(routes, "key", key))


def _pinning(routes: list[Route], member: str, value: str) -> list[PinningRoute]:
    from seal.box.terms import command_for

    found = []
    for route in routes:
        others = [each["name"] for each in route.approvers if each.get(member) != value]
        if len(others) < len(route.approvers):
            words = [word for other in others or ["NAME"] for word in ("--approver", other)]
            found.append(PinningRoute(route.project, route.client, route.server, command_for("update", route, *words)))
    return found


def _routes(data: DataFolder) -> list[Route]:
    from seal.box.workspace import survey

    stored = [each for name in names_in(data.projects) for each in survey(os.path.join(data.projects, name))]
    return [each.route for each in stored if each.route and each.route.phase != "removed"]
