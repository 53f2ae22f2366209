from contextlib import closing

import pytest
from support.actors import Actors


@pytest.fixture
def actors(project):
    with closing(Actors(project)) as actors:
        yield actors
