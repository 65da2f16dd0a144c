"""A run's append-only, hash-chained history."""

from datetime import UTC

from django.db import models

from agents.hashing import hash_json
from agents.models.runs import Run


class Event(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    change = models.PositiveIntegerField(help_text="The seq of the first event of its transaction.")
    type = models.CharField(max_length=40)
    at = models.DateTimeField()
    actor = models.CharField(max_length=150, help_text="A username, or `holdgate:` and one of its parts.")
    data = models.JSONField()
    hash = models.CharField(max_length=64)
    digest = models.CharField(max_length=64, blank=True, help_text="The run's new digest, if this moved it.")

    class Meta:
        ordering = ["seq"]
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_event_per_seq")]

    @property
    def timestamp(self) -> str:
        return self.at.astimezone(UTC).isoformat(timespec="microseconds")

    def hash_after(self, previous: str) -> str:
        return hash_json(
            [previous, str(self.run_id), self.seq, self.type, self.timestamp, self.actor, self.data]
        )
