"""A line that another parser could read differently never reaches the server."""

import json

import pytest

CALL = b'{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"name":"erase","arguments":{}}}'
PEEK = CALL.replace(b"erase", b"peek")


def peek_with(arguments):
    return PEEK.replace(b"{}", arguments)


REFUSED = {
    "batch": (b"[" + CALL + b"]", None, -32600),
    "batch after a space": (b" [" + PEEK + b"," + CALL + b"]", None, -32600),
    "carriage returns": (b'{"jsonrpc":"2.0","id":77,"method":"ping","params":{"x":\r' + CALL + b"\r}}", 77, -32600),
    "duplicate name": (CALL.replace(b'"name"', b'"name":"peek","name"'), 77, -32600),
    "duplicate, escaped": (CALL.replace(b'"name"', b'"name":"peek","n\\u0061me"'), 77, -32600),
    "Name": (PEEK.replace(b'"name"', b'"Name":"erase","name"'), 77, -32600),
    "long s": (PEEK.replace(b'"name"', '"argument\u017f":{},"name"'.encode()), 77, -32600),
    "trailing NUL": (PEEK.replace(b'"name"', b'"name\\u0000":"erase","name"'), 77, -32600),
    "Method": (CALL.replace(b'"method"', b'"Method"'), 77, -32600),
    "method and result": (CALL.replace(b'"method"', b'"result":{},"method"'), 77, -32600),
    "lone surrogate": (peek_with(b'{"a":"\\ud800"}'), 77, -32600),
    "bad UTF-8": (peek_with(b'{"a":"\xb0"}'), 77, -32600),
    "BOM": (b"\xef\xbb\xbf" + PEEK, None, -32600),
    "NaN": (peek_with(b'{"a":NaN}'), 77, -32600),
    "1e999": (peek_with(b'{"a":[1e999]}'), 77, -32600),
    "400 digits": (peek_with(b'{"a":' + b"9" * 400 + b"}"), 77, -32600),
    "5000 digits": (peek_with(b'{"a":' + b"9" * 5000 + b"}"), 77, -32600),
    "null id": (PEEK.replace(b"77", b"null"), None, -32600),
    "true id": (PEEK.replace(b"77", b"true"), None, -32600),
    "fractional id": (PEEK.replace(b"77", b"7.0"), None, -32600),
    "two objects": (PEEK + CALL, 77, -32600),
    "name is a list": (CALL.replace(b'"erase"', b'["erase"]'), 77, -32600),
    "arguments is a string": (peek_with(b'"{}"'), 77, -32600),
    "129 levels": (peek_with(b'{"a":' + b"[" * 126 + b"]" * 126 + b"}"), 77, -31000),
    "100,000 levels": (peek_with(b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}"), 77, -31000),
    "id in the middle": (b'{"jsonrpc":"2.0","method":"vendor/thing","id":77,"params":{}}', 77, -32601),
    "unknown method": (CALL.replace(b"tools/call", b"tools/invoke"), 77, -32601),
}


def test_each_is_answered_with_an_error_and_recorded(project):
    client = project.wrap("erase")
    received = len(project.received())
    for name, (line, request_id, code) in REFUSED.items():
        client.write(line)
        reply = client.read()
        assert (reply["id"], reply["error"]["code"]) == (request_id, code), name
    client.write(CALL.replace(b'"id":77,', b""))
    client.write(b"  ")
    client.settle()
    client.quit()
    assert (len(project.received()), client.passed_over) == (received + 1, [])
    assert len(project.records("rejected")) == len(REFUSED) + 1


def test_a_call_is_gated_after_its_escapes_are_read(project):
    client = project.wrap("erase")
    client.write(CALL.replace(b"tools/call", b"tools\\/c\\u0061ll").replace(b"erase", b"er\\u0061se"))
    assert client.step({"id": 77}).form


@pytest.mark.parametrize("name", ["Erase", "erase ", "erase\0", "era\u017fe"])
def test_a_near_miss_of_a_guarded_name_is_refused(project, name):
    assert "tool_name_ambiguous" in project.wrap("erase").call(name).text


def test_colliding_keys_and_unshown_parameters_matter_only_in_a_guarded_call(project):
    client = project.wrap("erase")
    assert "arguments_ambiguous" in client.call("erase", {"rows": [{"a": 1, "A": 2}]}).text
    assert "frame_malformed" in client.call("erase", args={"table": "users"}).text
    assert "ran" in client.call("peek", {"a": 1, "A": 2}, args={}).text


def test_an_answer_with_two_readings_is_no_yes(project):
    client = project.wrap("erase")
    held = client.call("erase")
    result = '{"action":"decline","action":"accept","content":{"approve":true}}'
    client.write(f'{{"jsonrpc":"2.0","id":"{held.message["id"]}","result":{result}}}'.encode())
    assert "response_malformed" in client.step(held.request).text


@pytest.mark.parametrize("tool", ["erase", "hang"])
def test_an_id_that_is_still_open_is_refused(project, tool):
    client = project.wrap("erase")
    request = client.request("tools/call", {"name": tool})
    client.send({"id": str(request["id"]), "method": "ping"})
    while "error" not in (reply := client.read()):
        pass
    assert (reply["id"], reply["error"]["data"]["token"]) == (None, "request_id_in_use")


def test_line_separators_in_a_guarded_call_are_sent_escaped(project):
    client = project.wrap("erase")
    client.write(CALL.replace(b"{}", '{"text":"a\u2028b\x85é"}'.encode()))
    client.step({"id": 77}).answer()
    assert '"a\\u2028b\\u0085é"' in project.ran()[0]


def test_a_message_past_the_limit_is_refused_in_bounded_memory(project):
    client = project.wrap("erase")
    assert "ran" in client.call("peek", {"a": json.loads("[" * 125 + "]" * 125)}).text
    client.process.stdin.write(
        b'{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"name":"peek","arguments":{"a":"'
    )
    for _ in range(400):
        client.process.stdin.write(b"x" * (1 << 20))
    client.write(b'"}}}')
    assert "message_too_large" in client.step({"id": 77}).text
    assert client.peak_megabytes() < 200
    client.settle()
