"""Drives an installed `seal` from outside, with fake and real clients and servers."""

from support.client import FORMS, NO, YES, Client, Step
from support.programs import require
from support.project import FAKE_SERVER, Project
from support.waiting import eventually, is_running, wait_for

__all__ = [
    "FAKE_SERVER",
    "FORMS",
    "NO",
    "YES",
    "Client",
    "Project",
    "Step",
    "eventually",
    "is_running",
    "require",
    "wait_for",
]
