"""A real Python SDK server on loopback takes an approved call from the real Claude Code."""

import socket

import pytest
from support import NO, YES, network, require, wait_for
from support.sdk_http_server import SdkServer

CALL = ("mcp__db__erase", {"text": "caf\N{LATIN SMALL LETTER E WITH ACUTE}"})


@pytest.mark.parametrize("oauth", [False, True], ids=["open", "oauth"])
def test_claude_code_has_a_call_approved(project, claude, era, oauth):
    with SdkServer(oauth=oauth, legacy_only=era == "legacy") as server:
        project.declare_servers(db={"type": "http", "url": server.url})
        if oauth:
            assert "Run `seal login db`" in project.seal("protect", "db", "erase").stderr
            assert project.seal("login", "db").returncode == 0
        project.protect("erase")
        server.versions.clear()
        forms, result = claude.hosted(CALL, YES)
        assert len(forms) == 1
        assert "ran" in result
        assert server.erased == [CALL[1]["text"]]
        assert ("2026-07-28" in server.versions) == (era == "modern")
    (receipt,) = project.receipts("ALLOW")
    assert project.seal("verify", receipt).returncode == 0


@pytest.mark.parametrize("json_response", [False, True], ids=["stream", "json"])
def test_only_the_approved_call_arrives(bridge, era, json_response):
    with SdkServer(json_response=json_response) as server:
        client = bridge(server.url, era=era).open()
        assert client.call("erase", {"text": "users"}).answer(NO).refused
        assert not client.call("erase", {"text": " tmp\n"}).answer(YES).refused
        assert server.erased == [" tmp\n"]


def test_a_typescript_server_that_restarts(project, bridge):
    if problem := network.problem():
        pytest.skip(f"this server listens on every interface; {problem}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    def start():
        server = project.start([require("mcp-server-everything"), "streamableHttp"], env={"PORT": str(address[1])})
        wait_for(is_listening, server.stderr.read_text)
        return server

    server = start()
    client = bridge(f"http://127.0.0.1:{address[1]}/mcp", "echo").open()
    assert "Echo: one" in client.call("echo", {"message": "one"}).answer().text
    server.kill()
    start()
    assert client.ask("ping", {}).message["result"] == {}
    assert "Echo: two" in client.call("echo", {"message": "two"}).answer().text
