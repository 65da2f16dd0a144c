"""Tool calls, stored before they run."""

from django.db import models

from agents.models.evidence import Outcome
from agents.models.plans import Step
from agents.models.runs import Run


class Action(models.Model):
    class Ruling(models.TextChoices):
        ALLOW = "allow"
        DENY = "deny"

    run = models.ForeignKey(Run, models.CASCADE, related_name="actions")
    step = models.ForeignKey(Step, models.CASCADE, related_name="actions")
    number = models.PositiveIntegerField()
    tool = models.CharField(max_length=100)
    arguments = models.JSONField()
    effect = models.CharField(max_length=20)
    reach = models.CharField(max_length=20)
    ruling = models.CharField(max_length=10, choices=Ruling)
    outcome = models.CharField(
        max_length=20, choices=Outcome, blank=True, help_text="Empty until it has run."
    )
    summary = models.TextField(blank=True)
    evidence_keys = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_action_per_number")]
