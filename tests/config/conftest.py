import shutil

import pytest

from tests.support import processes
from tests.support.backups import new_database, succeeds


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


@pytest.fixture(scope="session")
def migrated_data(tmp_path_factory):
    with processes.Installation(tmp_path_factory.mktemp("migrated")) as first:
        succeeds(first, "keys")
    return first.data


@pytest.fixture
def migrated(installation, migrated_data):
    """An installation on SQLite with a signing key. It is a copy, since migrating takes seconds."""
    shutil.copytree(migrated_data, installation.data)
    installation.env["DATABASE_URL"] = ""
    return installation
