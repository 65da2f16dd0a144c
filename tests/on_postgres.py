"""Run pytest on a PostgreSQL server of its own: python -m tests.on_postgres [pytest's options]"""

import os
import subprocess
import sys

import django

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    env = dict(os.environ)
    django.setup()
    from tests.support.processes import postgres

    with postgres() as url:
        command = [sys.executable, "-m", "pytest", *sys.argv[1:]]
        sys.exit(subprocess.run(command, env=env | {"HOLDGATE_TEST_DATABASE_URL": url}).returncode)
