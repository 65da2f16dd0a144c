from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from agents.wording import counted
from config.backups.backup import back_up


class Command(BaseCommand):
    help = (
        "Write the database, the data folder's files and the keys to one private file. It works beside a "
        "running server. Exits 0 if all is in the file, 1 if none was made, 3 if it was made with warnings."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a zip file; an earlier backup of that name is replaced")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        manifest, warnings = back_up(file)
        rows = counted(sum(table.rows for table in manifest.tables.values()), "row")
        self.stdout.write(f"Wrote {rows}, {counted(manifest.files, 'file')} and the secret key to {file}.")
        if warnings:
            raise CommandError("\n".join(["The backup is not complete.", *warnings]), returncode=3)
