"""A rule's `when` is true, false or in doubt."""

import os

import pytest

from seal.kernel import strict_json
from seal.kernel.policy.condition import Condition
from seal.kernel.policy.doubt import Doubt

DOUBT = "doubt"


def answer(when, arguments, root="/project", resolve=os.path.realpath):
    try:
        return Condition(when, root).holds(arguments, resolve)
    except Doubt:
        return DOUBT


@pytest.mark.parametrize(
    ("when", "arguments", "expected"),
    [
        ('args.a.trim().lowerAscii() == "x"', '{"a": " X"}', True),
        ('args.a.endsWith("_prod")', '{"a": 3}', DOUBT),
        ('args.a.endsWith("_prod")', "{}", DOUBT),
        ('args.a.endsWith("_prod")', r'{"a": "a\u0000_prod"}', DOUBT),
        ("args.a.b == 1", r'{"a": {"b\u0000c": 1}}', DOUBT),
        ("args.a == 1", r'{"a": 1, "unread": ["\u0000", 1e999]}', True),
        ('args["a"] == 1', r'{"a": 1, "b": "\u0000"}', DOUBT),
        ("args.a == 1 && size(args) == 2", '{"a": 1, "b": 2}', True),
        ('args.exists(key, key == "b")', '{"b": 2}', True),
        ("has(args.force) && args.force", "{}", False),
        ("has(args.force) && args.force", '{"Force": true}', DOUBT),
        ('"force" in args', '{"Force": true}', DOUBT),
        ("args.a", '{"a": "yes"}', DOUBT),
        ("args.a > 1 && args.a == 1.5", '{"a": 1.50}', True),
        ("args.a == 100", '{"a": 1e2}', True),
        ("args.a > 100", '{"a": 100.00000000000000001}', DOUBT),
        ("args.a > 0", '{"a": 9007199254740991}', True),
        ("args.a > 0", '{"a": 9007199254740993}', DOUBT),
        ("args.a > 0", '{"a": 1e-99999999999999999999}', DOUBT),
        ("args.a.all(n, n > 0)", f'{{"a": {[1] * 20_000}}}', DOUBT),
        ("args.a.matches(args.b)", '{"a": "x", "b": "("}', DOUBT),
        ("sql_read_only(args.a)", '{"a": "SELECT 1"}', True),
        ("sql_read_only(args.a)", '{"a": "SELECT 1; DROP TABLE t"}', False),
        ("sql_read_only(args.a)", '{"a": ["SELECT 1"]}', DOUBT),
    ],
    ids=lambda value: str(value)[:40],
)
def test_values_that_cel_would_misread_are_a_doubt(when, arguments, expected):
    assert answer(when, strict_json.parse(arguments.encode())) == expected


@pytest.fixture
def root(tmp_path):
    project = tmp_path.resolve() / "projé"
    (project / "src/deep").mkdir(parents=True)
    (project / "other/deep").mkdir(parents=True)
    (project / "src/out").symlink_to("../other/deep")
    (project / "src/cle\u0301").symlink_to("../other")
    (project / "in").symlink_to("src/deep")
    return str(project)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("{root}/src", True),
        ("{root}/src/new/é.txt", True),
        ("{root}/other/..//src/./a", True),
        ("{root}/in/a", True),
        ("{root}/src2/a", False),
        ("{root}/src/../other/a", False),
        ("{root}/src/out/a", False),
        ("{root}/src/out/../a", DOUBT),
        ("{root}/in/../a", DOUBT),
        ("{root}/SRC/a", DOUBT),
        ("{root}/src/cl\u00e9/a", DOUBT),
        ("{root}/src/out ", DOUBT),
        ("{root}/src/" + "a/" * 3000, DOUBT),
        ("{root}/src/" + "é/" * 30, DOUBT),
        ("src/a", DOUBT),
        ("~/src/a", DOUBT),
        ("", DOUBT),
    ],
    ids=lambda value: str(value)[:30],
)
def test_inside_holds_only_under_every_reading_of_the_path(root, path, expected):
    assert answer('inside(args.path, "src")', {"path": path.format(root=root)}, root) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [("a", True), ("../other", False), ("out/a", False), ("/", False), ("~/a", DOUBT), ("file:///a", DOUBT)],
)
def test_a_base_says_where_a_relative_path_starts(root, path, expected):
    assert answer('inside(args.path, "src", "src")', {"path": path}, root) == expected


def test_the_folder_may_be_a_link_or_the_top(root):
    assert answer('inside(args.path, "in") && inside(args.path, "/")', {"path": f"{root}/src/deep/a"}, root) is True


def test_what_was_resolved_is_enough_to_replay(root):
    resolved = {}
    call = ('inside(args.path, "src")', {"path": f"{root}/in/a"}, root)
    assert answer(*call, resolve=lambda path: resolved.setdefault(path, os.path.realpath(path))) is True
    os.unlink(f"{root}/in")
    assert answer(*call, resolve=resolved.get) is True
    assert answer(*call, resolve={}.get) == DOUBT
