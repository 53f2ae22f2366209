"""A glimpse of a call is short, and leaves out what looks like a secret."""

import pytest

from seal.kernel.masking import glimpse, mask


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ({"a": "plain", "b": 1, "c": [2, {"d": None}]}, 'a="plain" b=1 c=[2,{"d":null}]'),
        ({"token": "x", "use_token": True}, 'token="***" use_token=true'),
        ({"a": "password=x"}, 'a="password=***"'),
        ({"a": {"name": "token", "value": "x"}}, 'a={"name":"token","value":"***"}'),
        ({"Key": "token", "Value": "x"}, 'Key="token" Value="***"'),
        ({"a": {"token": "x"}}, 'a={"token":"***"}'),
        ({"a": ["--token", "x", "token", "y"]}, 'a=["--token","***","token","y"]'),
        ({"a": [[[[[1, [2]]]]]]}, 'a=[[[[[1,"…"]]]]]'),
        ({"a": [0] * 13}, f'a=[{"0," * 12}"…"]'),
        ({"a": "x " * 100, "b": 1}, f'a="{"x " * 58}…'),
    ],
)
def test_glimpses(arguments, shown):
    assert glimpse(arguments) == shown


def test_an_object_that_is_cut_short_says_so():
    assert glimpse({"a": dict.fromkeys("abcdefghijklm", 0)}).endswith('"l":0,"…":"…"}')


def test_the_start_of_a_secret_at_the_edge_of_what_is_examined_is_left_out():
    assert "ghp_" not in mask("x " * 295 + "ghp_" + "1" * 30)
