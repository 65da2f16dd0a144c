from io import StringIO

import pytest
from django.core.management import call_command


@pytest.fixture(autouse=True)
def data(settings, tmp_path):
    """This process's data folder, without what other tests have left in theirs."""
    settings.DATA_DIR = tmp_path / "own"
    settings.WORKSPACES_DIR = settings.DATA_DIR / "workspaces"
    settings.DATA_DIR.mkdir()
    return settings.DATA_DIR


@pytest.fixture
def back_up(project, tmp_path):
    """Backs up this process's database."""

    def back_up(path=tmp_path / "backup.zip"):
        call_command("backup", path, stdout=StringIO())
        return path

    return back_up
