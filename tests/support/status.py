import json

from support.programs import require


def status_json(project, **place):
    return json.loads(project.seal("status", "--json", **place).stdout)


def route_json(project, server="db", **place):
    return next(route for route in status_json(project, **place)["routes"] if route["server"] == server)


def state(project, server="db", **place):
    return route_json(project, server, **place)["state"]


def refused(done, token):
    """Asserts the one shape of a command's refusal, and returns its text."""
    assert done.returncode == 1, done.both
    assert f"seal: REFUSE {token}: " in done.stderr, done.both
    assert "\nNext:\n  " in done.stderr
    return done.stderr


def git(project, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    done = project.run(require("git"), *identity, *args)
    assert done.returncode == 0, done.both


def edit_json(path, change):
    value = json.loads(path.read_text())
    change(value)
    path.write_text(json.dumps(value))
