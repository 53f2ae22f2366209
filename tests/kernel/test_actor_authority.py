"""An actor has no more than every declaration above it, for no longer."""

import json
from dataclasses import replace

import pytest

from seal.kernel.actors import Declaration, Surfaces, actor_name, require_current, require_posture, require_relation
from seal.kernel.refusal import Refusal

EVERYTHING = Surfaces(("db", "web"), True, ("/docs",), ("/out",), ("LANG",), True)
ROOT = Declaration("root", "root's key", "/project", ["run"], EVERYTHING, expires=10)
CHILD = replace(ROOT, name="child", key="child's key", parent="root", parent_key=ROOT.key)


def line_of(actor, *others, now_ms=9):
    unvisited = {each.name: each for each in others}
    try:
        require_current(actor, now_ms)
        return require_relation(actor, lambda name: unvisited.pop(name, None), now_ms)
    except Refusal as refusal:
        return refusal.token


def test_a_name_is_plain():
    assert actor_name("a") == actor_name("a.aint") == "a.aint"
    with pytest.raises(ValueError, match="not a name"):
        actor_name("../a")


@pytest.mark.parametrize(
    ("child", "parent", "expected"),
    [
        ({}, {}, ["root"]),
        ({"expires": None}, {"expires": None}, ["root"]),
        ({"revoked": 1}, {}, "actor_revoked"),
        ({"expires": 9}, {}, "actor_expired"),
        ({}, {"revoked": 1}, "parent_revoked"),
        ({}, {"key": "declared again"}, "parent_revoked"),
        ({"parent": "gone"}, {}, "parent_revoked"),
        ({}, {"expires": 9}, "parent_expired"),
        ({}, {"parent": "child", "parent_key": CHILD.key}, "parent_cycle"),
        ({"expires": 11}, {}, "exceeds_parent"),
        ({"expires": None}, {}, "exceeds_parent"),
        ({"project": "/other"}, {}, "exceeds_parent"),
        ({}, {"surfaces": Surfaces()}, "exceeds_parent"),
    ],
)
def test_a_child_stands_only_within_its_parent(child, parent, expected):
    assert line_of(replace(CHILD, **child), replace(ROOT, **parent)) == expected


def test_what_goes_beyond_is_spelled_as_options():
    options = ["--mcp db", "--mcp web", "--net", "--read /docs", "--write /out", "--env LANG"]
    assert EVERYTHING.beyond(Surfaces(), "/project") == [*options, "a worktree's git folder"]
    assert Surfaces().beyond(Surfaces(), "/project") == []
    below = Surfaces(read=("/docs/a", "/docs2", "/out/a"), write=("/project/a", "/docs"))
    assert below.beyond(EVERYTHING, "/project") == ["--read /docs2", "--write /docs"]


def test_everything_that_an_actor_has_is_named():
    assert Surfaces().in_words() == ["no network"]
    assert {"the network", "variables LANG", "a worktree's git folder"} <= set(EVERYTHING.in_words())


def test_a_posture_takes_the_network_away_or_refuses():
    assert EVERYTHING.under("normal", ["web"]) == EVERYTHING
    assert EVERYTHING.under("local-only", ["web"]) == replace(EVERYTHING, net=False, mcp=("db",))
    require_posture("normal", reaches_network=True)
    require_posture("local-only", reaches_network=False)
    with pytest.raises(Refusal, match="posture_local_only"):
        require_posture("local-only", reaches_network=True)
    with pytest.raises(Refusal, match="posture_hold"):
        require_posture("hold", reaches_network=False)


def test_a_declaration_reads_back():
    assert Declaration.from_json(json.loads(json.dumps(CHILD.as_json()))) == CHILD
