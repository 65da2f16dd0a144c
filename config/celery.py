"""The Celery application."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("holdgate", include=["agents.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # `current_app` is per thread otherwise.
