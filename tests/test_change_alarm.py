import sys

import pytest

from seal.store.change_alarm import ChangeAlarm

CHANGES = {
    "write": lambda file, link: file.write_text("b"),
    "write through a hard link": lambda file, link: link.write_text("b"),
    "delete": lambda file, link: file.unlink(),
    "rename": lambda file, link: file.rename(link.with_name("moved")),
    "replace": lambda file, link: link.with_name("other").replace(file),
    "swap the folder": lambda file, link: file.parent.rename(link.with_name("moved")),
}


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
@pytest.mark.parametrize("change", CHANGES)
def test_it_is_quiet_until_a_change(tmp_path, change):
    (file := tmp_path / "folder/file").parent.mkdir()
    for path in file, tmp_path / "other":
        path.write_text("a")
    (link := tmp_path / "link").hardlink_to(file)
    alarm = ChangeAlarm([file, file.parent])
    file.read_text()
    assert alarm.is_quiet()
    CHANGES[change](file, link)
    assert not alarm.is_quiet()


def test_an_alarm_that_cannot_be_set_is_never_quiet(tmp_path):
    assert not ChangeAlarm([tmp_path / "missing"]).is_quiet()
