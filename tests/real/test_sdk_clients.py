"""The real Python SDK's client, in both eras, calls real servers through `seal wrap`."""

import asyncio

import pytest
from mcp import Client, StdioServerParameters, types
from support import NO, YES, require

MODES = {"legacy": "legacy", "modern": "auto"}


def talk(project, era, argv, calls, answers):
    """Makes `calls` in one session, giving `answers` in turn. Returns the results and the messages of the forms."""
    messages, answers = [], iter(answers)

    async def answer(_context, form):
        messages.append(form.message)
        return types.ElicitResult(**next(answers))

    async def session():
        server = StdioServerParameters(command=argv[0], args=argv[1:], env=project.env, cwd=project.dir)
        async with Client(server, mode=MODES[era], elicitation_callback=answer) as client:
            assert (client.protocol_version == "2026-07-28") == (era == "modern")
            await client.list_tools()
            return [await client.call_tool(*call) for call in calls]

    return asyncio.run(session()), messages


def test_decline_then_approve(project, era):
    calls = [("peek", {}), ("erase", {"text": "users"}), ("erase", {"text": "tmp"})]
    results, messages = talk(project, era, project.wrap_argv("erase"), calls, [NO, YES])
    assert [result.is_error for result in results] == [False, True, False]
    assert [message.splitlines()[-1] for message in messages] == ['text: "users"', 'text: "tmp"']
    assert ['"tmp"' in call for call in project.ran()] == [True]
    assert project.seal("verify", *project.receipts()).returncode == 0


def test_a_servers_own_question_follows_the_approval(project, era):
    answers = [YES, {"action": "accept", "content": {"ok": True}}]
    (result,), messages = talk(project, era, project.wrap_argv("ask_back"), [("ask_back", {})], answers)
    assert result.content[0].text == "ran accept"
    assert ["Server asks" in message for message in messages] == [False, True]


@pytest.mark.parametrize("answer", [YES, NO], ids=["yes", "no"])
def test_the_time_server(project, era, answer):
    argv = project.wrap_argv("get_current_time", command=[require("mcp-server-time")])
    (result,), _ = talk(project, era, argv, [("get_current_time", {"timezone": "Asia/Tokyo"})], [answer])
    assert result.is_error == (answer is NO)
    assert ("+09:00" in result.content[0].text) == (answer is YES)


def test_a_refusal_is_accepted_from_a_tool_with_an_output_schema(project):
    argv = project.wrap_argv("write_file", command=[require("mcp-server-filesystem"), "."])
    calls = [("write_file", {"path": name, "content": "hello"}) for name in ("no.txt", "yes.txt")]
    results, _ = talk(project, "legacy", argv, calls, [NO, YES])
    assert [result.is_error for result in results] == [True, False]
    assert [path.name for path in project.dir.glob("*.txt")] == ["yes.txt"]
