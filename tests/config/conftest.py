import pytest

from tests.support import processes
from tests.support.backups import new_database


@pytest.fixture(scope="module")
def postgres():
    with processes.postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def empty_database(request):
    """Makes the DATABASE_URL of an empty one."""
    if request.param == "sqlite":
        return lambda: ""
    server = request.getfixturevalue("postgres")
    return lambda: new_database(server)
