"""Faults are bounded and seeded. `make faults` runs them at full size; `make test` runs a short version."""

import os
import random

import pytest


@pytest.fixture
def chance():
    return random.Random(int(os.environ.get("FAULTS_SEED", "1")))


@pytest.fixture
def sized():
    return lambda short, full: full if os.environ.get("FAULTS_SIZE") == "full" else short
