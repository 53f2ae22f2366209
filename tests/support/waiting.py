import time

import psutil


def eventually(check, seconds=5):
    """The first true value of `check()`, or its last value when time is up."""
    deadline = time.monotonic() + seconds
    while not (value := check()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


def wait_for(check, complaint, seconds=30):
    """Like `eventually`, but fails with `complaint()`."""
    value = eventually(check, seconds)
    assert value, complaint()
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
