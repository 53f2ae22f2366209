"""The actor's command line and environment."""

import os

from seal.box.actor import sandbox
from seal.box.actor.clearance import Clearance
from seal.box.actor.console import Console
from seal.box.actor.gates import CONFIG
from seal.box.actor.keeper import Job
from seal.box.actor.programs import steps_to
from seal.store.actors import home_folder
from seal.store.files import make_folder

# They describe the terminal and the language, and hold no secret.
_ALWAYS_PASSED = ("TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin")


def run_folder_as_seen(clearance: Clearance, run: str) -> str:
    return sandbox.RUN if clearance.sandbox else run


def job_for(clearance: Clearance, more_arguments: list[str], run: str, console: Console) -> Job:
    plan, box = clearance.plan, clearance.sandbox
    program, *arguments = plan.actor.command
    config = f"{run_folder_as_seen(clearance, run)}/{CONFIG}"
    make_folder(home := home_folder(plan.workspace.data, plan.actor))
    own_folders = [os.path.dirname(step) for step in steps_to(program)]
    search_path = [*(folder for folder in own_folders if folder not in _SYSTEM_PATH), *_SYSTEM_PATH]
    env = {"PATH": os.pathsep.join(dict.fromkeys(search_path)) if box else os.environ.get("PATH", os.defpath)}
    if plan.actor.preset == "claude":
        # Without the second flag it would also start the servers in .mcp.json itself, with no gate.
        arguments = [f"--mcp-config={config}", "--strict-mcp-config", *arguments]
        env["DISABLE_AUTOUPDATER"] = "1"
    env |= {name: os.environ[name] for name in (*_ALWAYS_PASSED, *plan.surfaces.env) if name in os.environ}
    env |= {"HOME": sandbox.HOME if box else home, "SEAL_ACTOR": plan.actor.name, "SEAL_MCP_CONFIG": config}
    argv = [program, *arguments, *more_arguments]
    if box:
        argv = box.command(argv, home, run, on_terminal=os.isatty(console.streams[0]))
    return Job(argv, env, plan.workspace.cwd, console.streams, box is not None)
