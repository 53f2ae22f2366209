import shlex

import pytest


@pytest.mark.parametrize("answer", ["y\n", " Yes\r\n"])
def test_the_demo_runs_the_call_once_and_keeps_existing_data(project, answer):
    (folder := project.root / "my demo").mkdir()
    (folder / "demo-data.txt").write_text("kept\n")
    done = project.seal("demo", "--dir", folder, stdin=answer)
    assert done.returncode == 0
    assert "0 while it was held, 1 now" in done.stdout
    assert "already_consumed" in done.stdout
    assert done.stdout.count("VERIFIED") == len(list(folder.rglob("receipt-*.json"))) == 3
    assert len((folder / "demo-data.txt").read_text().splitlines()) == 3
    assert not project.data.exists()
    _, *verify = shlex.split(done.stdout.partition("Check them yourself: ")[2].splitlines()[0])
    assert project.seal(*verify).returncode == 0


@pytest.mark.parametrize("answer", ["", "n\n", "yellow\n"])
def test_without_a_yes_the_demo_runs_nothing(project, answer):
    out = project.seal("demo", stdin=answer).stdout
    assert "0 while it was held, 0 now" in out
    assert "BLOCK (declined)" in out
