"""Who can use the page's server. Every request here goes to the cockpit that the test started."""

import json
import re
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from playwright.sync_api import expect
from support.approving import hold, in_terminal, waiting
from support.cockpit import Tab
from support.terminal import Terminal
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from seal.cockpit.web import access
from seal.kernel.refusal import Refusal

ACTOR = """
import http.client, json, socket, sys

port, call = int(sys.argv[1]), sys.argv[2]
headers = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
upgrade["Sec-WebSocket-Key"] = "A" * 22 + "=="


def status(method, path, members=None, **more):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(method, path, members and json.dumps(members), {**headers, **more})
    return connection.getresponse().status


def can_listen(host, family):
    try:
        return bool(socket.create_server((host, port), family=family, reuse_port=True))
    except OSError:
        return False


print(json.dumps({
    "page": status("GET", "/"),
    "sign in": status("POST", "/api/sign-in", {"code": ""}),
    "read": status("POST", "/api/listing", {"view": "waiting"}),
    "decline": status("POST", "/api/perform", {"verb": "decline", "target": call}),
    "enrol": status("POST", "/api/begin-enrolment", {"name": "actor"}),
    "terminal": status("GET", "/api/terminal", **upgrade),
    "listens": can_listen("127.0.0.1", socket.AF_INET) or can_listen("::1", socket.AF_INET6),
}))
"""


def token_of(response):
    return json.loads(response.text)["refusal"]["token"]


def open_terminal(served, origin, token, host="localhost"):
    with socket.create_connection(("127.0.0.1", served.port)) as own:
        address = f"ws://{host}:{served.port}/api/terminal"
        with connect(address, sock=own, origin=origin, subprotocols=["seal", token], proxy=None) as terminal:
            terminal.send(json.dumps({"actor": "--help", "rows": 24, "columns": 80}))
            return json.loads(terminal.recv(30))


def test_every_request_and_socket_needs_the_host_the_origin_and_the_token(served):
    token = served.sign_in()
    bearer, other_port = {"Authorization": f"Bearer {token}"}, f"http://localhost:{served.port + 1}"
    assert served.request("/api/pulse", **bearer).status == 200
    for wrong in {"Host": f"127.0.0.1:{served.port}"}, {"Host": "cockpit.invalid"}, {"Origin": other_port}:
        assert token_of(served.request("/api/pulse", **bearer, **wrong)) == "cockpit_wrong_origin"
        assert token_of(served.request("/", method="GET", **wrong)) == "cockpit_wrong_origin"
    for origin in None, "null":
        assert token_of(served.request("/api/pulse", **bearer, Origin=origin)) == "cockpit_wrong_origin"
    for credential in None, "Bearer ", f"Bearer {served.code}", f"Bearer {token}x":
        assert token_of(served.request("/api/pulse", Authorization=credential)) == "cockpit_sign_in_required"
    assert token_of(served.request("/api/pulse", method="GET")) == "cockpit_sign_in_required"

    assert open_terminal(served, served.origin, token)["badge"]["text"] == "actor_unknown"
    for wrong in (other_port, token), (None, token), (served.origin, "x"), (served.origin, token, "127.0.0.1"):
        with pytest.raises(InvalidStatus, match="403"):
            open_terminal(served, *wrong)

    for body in b"", b"[", b"[]", b'{"view": "nothing"}', b'{"view": "log", "pages": "x"}', b" " * 70_000:
        assert token_of(served.request("/api/listing", body, **bearer)) == "cockpit_bad_request"
    assert "Traceback" not in served.screen()

    policy = served.request("/", method="GET").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    listening = {each.laddr.ip for each in psutil.Process(served.pid).net_connections() if each.status == "LISTEN"}
    assert listening <= {"127.0.0.1", "::1"}


def test_a_link_works_once_and_the_tab_gives_no_other_port_anything(served, tab):
    assert tab.page.url == f"{served.origin}/"
    served.wait_for("A browser signed in")
    assert not psutil.Process(served.pid).children()
    tab.page.reload()
    expect(tab.title).to_have_text("Nothing is waiting")

    second = tab.context.new_page()
    second.goto(served.link)
    expect(second.locator("#sheet")).to_contain_text("This link was used already")
    second.goto(served.new_link())
    expect(second.locator("#sheet")).to_contain_text("Nothing is waiting")

    token, seen = second.evaluate("sessionStorage.token"), []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(str(self.headers))
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, args=(0.05,), daemon=True).start()
        second.goto(f"http://localhost:{neighbour.server_port}/")
        assert second.evaluate("[sessionStorage.length, localStorage.length, document.cookie]") == [0, 0, ""]
        neighbour.shutdown()
    assert seen
    assert token not in "".join(seen)
    assert not tab.context.cookies()


def test_a_link_expires_and_a_new_one_voids_it(monkeypatch):
    door = access.Access(1234, lambda: None)
    voided, expired = (door.new_link().partition("#")[2] for _ in range(2))
    with pytest.raises(Refusal, match="cockpit_link_spent"):
        door.sign_in(voided)
    later = access.steady_ms() + access.LINK_LIFE_MS + 1
    monkeypatch.setattr(access, "steady_ms", lambda: later)
    with pytest.raises(Refusal, match="cockpit_link_spent"):
        door.sign_in(expired)


def test_a_contained_actor_with_the_network_reaches_the_port_and_can_do_nothing(project, client, actors, served):
    _, call = hold(project, client)
    (project.dir / "actor.py").write_text(ACTOR)
    actors.add_shell("--net")
    assert json.loads(actors.output(f"/usr/bin/python3 actor.py {served.port} {call.id}")) == {
        "page": 200,
        "sign in": 409,
        **dict.fromkeys(["read", "decline", "enrol", "terminal"], 403),
        "listens": False,
    }
    assert [each.id for each in waiting(project)] == [call.id]
    assert served.sign_in()


@pytest.mark.parametrize("stdin", ["</dev/null", "<&-", "<.mcp.json"])
def test_a_script_reads_the_link_from_a_pipe_and_may_then_close_it(project, browser, stdin):
    argv = ["sh", "-c", f'exec "$0" cockpit {stdin}', project.command]
    with subprocess.Popen(argv, cwd=project.dir, env=project.env, stdout=subprocess.PIPE, text=True) as cockpit:
        try:
            link = next(line.strip() for line in cockpit.stdout if "http://" in line)
            cockpit.stdout.close()
            tab = Tab(browser, link)
            expect(tab.title).to_have_text("Nothing is waiting")
            tab.context.close()
        finally:
            cockpit.terminate()


def test_it_serves_as_a_background_job(project):
    script = 'set -m; "$0" cockpit & read line; kill $!; wait'
    with Terminal(["sh", "-c", script, project.command], project.dir, project.env) as terminal:
        try:
            terminal.wait_for("/#")
            origin = re.search(r"http://localhost:\d+", terminal.screen())[0]
            with build_opener(ProxyHandler({})).open(origin, timeout=30) as page:
                assert page.status == 200
        finally:
            terminal.keys("Enter", pause=0)
            terminal.wait_for_exit()


def test_it_refuses_a_file_and_a_port_that_is_taken(project):
    logged = project.run("sh", "-c", '"$0" cockpit >nohup.out', project.command)
    assert (logged.returncode, (project.dir / "nohup.out").read_text()) == (1, "")
    assert "terminal_required" in logged.stderr
    assert "terminal_required" in project.seal("cockpit", "--tui").stderr
    taken = socket.create_server(("127.0.0.1", 0))
    with taken, in_terminal(project, "cockpit", "--port", str(taken.getsockname()[1])) as terminal:
        terminal.wait_for("exit 1")
        assert "cockpit_port_unavailable" in terminal.screen()
