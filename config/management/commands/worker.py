from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from config import background
from config.celery import app


class Command(BaseCommand):
    help = (
        "Run a separate Celery worker. It needs REDIS_URL, and the same database and secret key as `serve`."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--threads", type=int, default=8, help="runs worked on at once")

    def handle(self, *args: Any, threads: int, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise CommandError("A separate worker needs REDIS_URL. Without it, `serve` does the work itself.")
        background.start_sending_webhooks()
        alone = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
        app.worker_main(
            ["worker", "--pool=threads", f"--concurrency={threads}", "--prefetch-multiplier=1", *alone]
        )
