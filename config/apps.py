from django.apps import AppConfig


class HoldgateConfig(AppConfig):
    name = "config"

    def ready(self) -> None:
        # Every process that changes a run must be able to queue it.
        import config.celery  # noqa: F401
