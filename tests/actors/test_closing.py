"""Only a clean close leaves a seal, and nothing outlives a session."""

import hashlib
import json
import os
import select
import signal
import subprocess

import pytest
from nacl.signing import VerifyKey
from support.actors import LINGER, NAME, assert_refused, descendants, wait_until_gone
from support.waiting import wait_for

DAEMON = "setsid sh -c 'trap \"\" TERM HUP; while :; do sleep 1; done' </dev/null >/dev/null 2>&1 &"


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def test_a_clean_exit_is_sealed_and_the_next_grant_carries_that_seal(actors):
    actors.add("cat; echo noise >&2")
    first = actors.run(stdin="through the pipe")
    second = actors.project.seal("box", "actor", "cli", NAME, "--json")
    (one, two), root = actors.grants(), actors.project.records("grant")[0]["key"]
    seal = actors.chain(one)[-1]
    seal_id = f"{seal['session']}:{seal['seq']}"

    assert (first.returncode, first.stdout) == (0, "through the pipe")
    assert "noise" in first.stderr
    assert f"seal_state 0x4000, seal {seal_id}" in first.stderr
    assert json.loads(second.stdout)["seal_state"] == seal["seal_state"] == 0x4000
    assert two["previous_grant"] == hashlib.sha256(canonical(one)).hexdigest() == seal["grant"]
    (carried,) = two["carries"]
    assert (carried["record"], carried["hash"]) == (seal_id, hashlib.sha256(canonical(seal)).hexdigest())
    terms, declaration = two["terms"], two["declaration"]
    assert (terms["root"], terms["posture"], terms["containment"]) == (root, "normal", "bubblewrap")
    assert json.loads(declaration["body"])["declares"]["key"] == terms["actor_key"] != root
    for key, message, signature in (
        (root, b"seal.record/v3\n" + declaration["body"].encode(), declaration["signature"]),
        (terms["actor_key"], b"seal.actor-grant/v1\n" + canonical(terms), two["actor_signature"]),
    ):
        VerifyKey(bytes.fromhex(key)).verify(message, bytes.fromhex(signature))


@pytest.mark.parametrize(("script", "code"), [("exit 3", 3), ("kill -9 $$", 137)])
def test_any_other_end_holds_the_next_start(actors, script, code):
    actors.add_shell()
    done = actors.run(script)
    assert done.returncode == code
    assert "NO SEAL" in done.stderr
    assert "0x4000" not in done.both
    assert_refused(actors.run("touch ran"), "session_unsealed")
    assert not (actors.project.dir / "ran").exists()
    assert actors.project.records("denial")[-1]["failed"] == {"state": "session_unsealed"}
    assert actors.json("show", NAME)["standing"] == "held"


@pytest.mark.parametrize("way", ["reattest", "reseed"])
def test_neither_way_on_forges_a_seal(actors, way):
    actors.add_shell()
    actors.run("true")
    actors.run("false")
    done = actors.seal(way, NAME)
    assert done.returncode == 0, done.both
    assert "0x4000" not in done.both
    assert actors.run("true").returncode == 0

    _, interrupted, latest = actors.grants()
    assert "seal" not in [record["kind"] for record in actors.chain(interrupted)]
    marked = [each["session"] for each in latest["carries"] if each["interrupted"]]
    assert marked == [interrupted["session"]] if way == "reattest" else latest["carries"] == []
    assert [each["state"] for each in actors.json("show", NAME)["sessions"]][2] == f"{way}ed"
    assert_refused(actors.seal("reattest", NAME), "recovery_not_needed")
    assert actors.project.seal("verify", "--ledger").returncode == 0


@pytest.mark.parametrize("options", [(), ("--no-sandbox",)])
@pytest.mark.parametrize("end", ["exit", signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_session(actors, end, options):
    actors.add(f"{DAEMON} trap 'exit 0' TERM; {LINGER}")
    seal = actors.start(options=options)
    started = descendants(seal.pid)
    assert len(started) >= 3
    actors.finish() if end == "exit" else seal.send_signal(end)
    said = seal.communicate(timeout=30)[0]

    wait_until_gone(started)
    assert ("0x4000" in said) == (end == "exit")
    assert actors.json("check", NAME)["cleared"] == (end == "exit")
    assert actors.grants()[0]["terms"]["containment"] == ("none" if options else "bubblewrap")
    assert {path.name for path in actors.project.dir.iterdir()} <= {".mcp.json", "finish"}
    assert not list((actors.project.data / "actors/run").iterdir())


def test_nor_does_one_outlive_a_killed_keeper(actors):
    actors.add(f"{DAEMON} exec >/dev/null 2>&1; {LINGER}")
    seal = actors.start(options=["--no-sandbox"])
    started = descendants(seal.pid)
    os.kill(started[0], signal.SIGKILL)
    assert "NO SEAL" in seal.communicate(timeout=30)[0]
    wait_until_gone(started)


def test_pipes_that_do_not_block_lose_nothing(actors):
    (stdin, feed), (output, stdout) = os.pipe(), os.pipe()
    for descriptor in stdin, stdout:
        os.set_blocking(descriptor, False)
    actors.add("head -c 1000000 /dev/zero; cat")
    place = {"cwd": actors.project.dir, "env": actors.project.env}
    with subprocess.Popen(actors.argv(), stdin=stdin, stdout=stdout, **place) as seal, open(output, "rb") as reader:
        wait_for(lambda: not select.select([], [stdout], [], 0)[1], lambda: "the pipe did not fill")
        os.write(feed, b"late")
        for descriptor in stdin, feed, stdout:
            os.close(descriptor)
        assert reader.read() == bytes(1000000) + b"late"
    assert seal.returncode == 0


def test_reattest_does_not_report_the_placeholders_of_a_live_session(actors):
    (actors.project.dir / ".mcp.json").unlink()
    actors.add_shell()
    killed, _ = actors.start(LINGER), actors.start(LINGER)
    killed.kill()
    killed.wait()
    assert actors.json("reattest", NAME)["sessions"][0]["planted"] == []


def test_a_running_session_is_not_taken_for_a_crashed_one(actors):
    actors.add_shell()
    running = actors.start(LINGER)
    assert actors.run("true").returncode == 0
    assert actors.json("show", NAME)["standing"] == "live"
    assert_refused(actors.seal("reattest", NAME), "recovery_not_needed")

    # Its lease file stays behind and names a pid, as after a reboot. A later sealed session does not cover for it.
    running.kill()
    running.wait()
    assert_refused(actors.run("true"), "session_unsealed")
    assert actors.grants()[0]["session"] in actors.seal("reattest", NAME).stdout
    assert actors.run("true").returncode == 0


def test_a_session_that_overlapped_is_carried_once_it_has_sealed(actors):
    actors.add_shell()
    running = actors.start(LINGER)
    actors.run("true")
    actors.finish()
    assert running.wait(30) == 0
    actors.run("true")
    *earlier, latest = actors.grants()
    assert {each["session"] for each in latest["carries"]} == {grant["session"] for grant in earlier}
