"""The rig itself: were it wrong, other tests would pass for nothing."""

import socket

from support import YES, require


def test_agents_run_where_there_is_no_route_out():
    require("claude")
    with open("/proc/self/net/route") as routes:
        assert routes.readlines()[1:] == []
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        assert client.getpeername() == server.getsockname()


def test_the_fake_server_runs_a_call_hidden_behind_a_carriage_return(project, era):
    client = project.start(project.server(), era).open()
    line = b'{"x":\r{"id":77,"method":"tools/call","params":{"name":"erase"}}\r}'
    client.write(line)
    client.settle()
    assert len(project.ran()) == 1
    assert line in project.received()


def test_claude_code_hands_a_servers_question_to_its_host(claude):
    forms, result = claude.hosted(("mcp__db__ask_back", {}), YES)
    assert [form["message"] for form in forms] == ["Server asks"]
    assert "ran accept" in result
