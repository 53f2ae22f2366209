"""`seal revoke` and `seal explain`."""

from support import evidence
from support.evidence import as_json


def test_revoke_takes_ids_as_the_log_and_the_sessions_print_them(project):
    (project.dir / "seal.toml").write_text('[[rule]]\ntool = "erase"\naction = "ask"\nremember = "15m"\n')
    client = project.wrap("--policy", "seal.toml")
    for spelling in "{session:.8}:{seq}", "{session:.8}":
        client.call("erase").answer({"action": "accept", "content": {"approve": True, "remember": True}})
        granted = project.records("remember")[-1]
        for other in "{session:.8}:0", "{session:.3}", ":{seq}":
            assert as_json(project, "revoke", other.format(**granted))["permissions"] == []
        assert not client.call("erase").form
        assert len(as_json(project, "revoke", spelling.format(**granted))["permissions"]) == 1
    assert client.call("erase").form


def test_explain_says_when_it_does_not_go_by_the_edited_file(project):
    evidence.connect(project).hang_up()
    assert as_json(project, "explain", "db", "peek")["update"] is None
    (project.dir / "seal.toml").write_text('default = "deny"')
    said = project.seal("explain", "db", "peek").stdout
    assert said.startswith("pass")
    assert said.endswith("to no effect yet.\nNext:\n  seal update --client wrap db\n")
