"""Files that an actor could write and that would later run outside its sandbox."""

import os
import subprocess
from collections.abc import Iterator
from glob import escape, glob
from typing import NamedTuple

import seal
from seal.box.actor.plan import Plan, repository_folder
from seal.box.actor.programs import parts_of, trusted_program
from seal.box.actor.server_files import STAND_INS, server_files
from seal.clients.wrapper_entry import seal_command
from seal.kernel.actors import is_within, is_within_any
from seal.kernel.refusal import Refusal
from seal.store.files import ancestors

CLIENT_FOLDERS = (".claude", ".codex", ".cursor", ".gemini")
_GIT_PATH_SETTINGS = r"^(core\.hookspath|include\.path|includeif\..*\.path)$"


class Guarded(NamedTuple):
    path: str
    stand_in: bytes | None = None
    """What holds its place while it does not exist: a file with these bytes, or else a folder."""
    may_go: bool = False
    """It goes with a worktree that is removed. Whatever comes there later is reported, like any new worktree."""


class Guards(NamedTuple):
    read_only: list[Guarded]
    fixed: list[str]
    """Folders on the way to those. They stay writable, but cannot be renamed or replaced."""


def guards_for(plan: Plan) -> Guards:
    wanted = [*_client_files(plan), *_git_files(plan), *_policies(plan), *_programs(plan)]
    wanted += [Guarded(target) for each in wanted for target in _link_targets(each.path)]
    read_only: list[Guarded] = []
    for each in sorted(wanted, key=lambda each: each.path):
        if is_within_any(each.path, plan.writable) and not is_within_any(each.path, [one.path for one in read_only]):
            read_only.append(each)
    if whole := next((each.path for each in read_only if is_within(plan.folder, each.path)), None):
        raise _cannot_guard(f"{whole} holds programs that run outside the sandbox, and also the whole project")
    fixed = {
        folder for each in read_only for folder in ancestors(each.path)[1:] if is_within_any(folder, plan.writable)
    }
    for path in (*fixed, *(each.path for each in read_only)):
        if os.path.islink(path):
            raise _cannot_guard(f"{path} is a symbolic link, which the actor could point at a file of its own")
        _require_placeable(path)
    return Guards(read_only, sorted(fixed))


def _require_placeable(path: str) -> None:
    nearest = next(filter(os.path.lexists, ancestors(path)))
    if nearest != path and not (os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)):
        cause = f"{path} needs a placeholder, and {nearest} is not a folder that you can write"
        raise Refusal("file_unguardable", cause, "Make it one, or do without containment: add --no-sandbox.")


def _cannot_guard(cause: str) -> Refusal:
    fix = "Put a real file or folder of its own there, or do without containment: add --no-sandbox."
    return Refusal("file_unguardable", cause, fix)


def _client_files(plan: Plan) -> Iterator[Guarded]:
    for root in plan.folder, plan.actor.project:
        yield Guarded(f"{root}/.mcp.json", b'{"mcpServers": {}}\n')
        yield from (Guarded(f"{root}/{name}") for name in CLIENT_FOLDERS)


def _git_files(plan: Plan) -> Iterator[Guarded]:
    dot_git = f"{plan.folder}/.git"
    if not os.path.exists(f"{dot_git}/HEAD"):
        yield Guarded(dot_git)  # No repository, or a file that says where it is.
    repository = repository_folder(plan.actor.project)
    if not os.path.exists(f"{repository}/HEAD"):
        return
    for folder in repository, *_submodules(f"{repository}/modules"):
        yield from (Guarded(f"{folder}/hooks"), Guarded(f"{folder}/config", b""))
        # Git takes its config and hooks from wherever `commondir` points.
        yield from (Guarded(f"{folder}/commondir", b".\n"), Guarded(f"{folder}/config.worktree", b""))
    for pointer in glob(f"{escape(repository)}/worktrees/*/commondir"):
        yield Guarded(pointer, may_go=True)
        yield Guarded(f"{os.path.dirname(pointer)}/config.worktree", b"", may_go=True)
    yield from _named_in_git_config(plan, repository)


def _submodules(modules: str) -> Iterator[str]:
    for folder, subfolders, files in os.walk(modules):
        if "HEAD" in files:
            subfolders[:] = {"modules"} & {*subfolders}
            yield folder


def _named_in_git_config(plan: Plan, repository: str) -> Iterator[Guarded]:
    if git := trusted_program("git", plan.writable):
        argv = [git, "config", "--null", "--type=path", "--get-regexp", _GIT_PATH_SETTINGS]
        listed = subprocess.run(argv, cwd=plan.folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        for setting in filter(None, os.fsdecode(listed.stdout).split("\0")):
            name, _, value = setting.partition("\n")
            base, stand_in = (plan.folder, None) if name == "core.hookspath" else (repository, b"")
            if value:  # Husky points git at `.husky/_`, whose hooks only run the scripts one folder up.
                path = os.path.normpath(os.path.join(base, value))
                yield Guarded(os.path.dirname(path) if path.endswith("/.husky/_") else path, stand_in)


def _policies(plan: Plan) -> Iterator[Guarded]:
    for route in filter(None, (stored.route for stored in plan.workspace.records())):
        if route.policy_file and route.phase != "removed":
            yield Guarded(route.policy_file["path"], b"")


def _programs(plan: Plan) -> Iterator[Guarded]:
    """Seal's own, the actor's, and those of its servers."""
    yield Guarded(os.path.dirname(os.path.realpath(seal.__file__)))
    yield from map(Guarded, (*parts_of(seal_command()[0]), *parts_of(plan.actor.command[0])))
    for server in plan.servers:
        for path in server_files(server, plan.writable):
            yield Guarded(path, STAND_INS.get(os.path.basename(path)))


def _link_targets(path: str) -> Iterator[str]:
    """A hook or a settings file is often a link to a file that is kept with the sources."""
    if os.path.basename(path) in ("hooks", *CLIENT_FOLDERS):
        entries = [*glob(f"{escape(path)}/*"), *glob(f"{escape(path)}/hooks/*")]
        yield from (os.path.realpath(entry) for entry in entries if os.path.islink(entry))
