"""Plans and their steps."""

from django.db import models

from agents.models.runs import Run


class Plan(models.Model):
    """One version. The steps that earlier versions finished stay with those versions."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="plans")
    version = models.PositiveIntegerField()
    reason = models.TextField(blank=True, help_text="Why the previous version was not enough.")
    abandoned_because = models.TextField(blank=True, help_text="Set if it was given up before its end.")
    cursor = models.PositiveIntegerField(default=0, help_text="How many of its steps are done.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "version"], name="one_plan_per_version")]

    def current_step(self) -> "Step | None":
        return self.steps.filter(position=self.cursor).first()


class Step(models.Model):
    plan = models.ForeignKey(Plan, models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField()
    title = models.TextField()
    criteria = models.JSONField(default=list)
    depends_on = models.JSONField(default=list, help_text="Positions of earlier steps.")
    assumptions = models.JSONField(default=list)
    paths = models.JSONField(default=list, help_text="The files, folders or globs that it means to change.")
    summary = models.TextField(blank=True, help_text="The executor's own words, so never evidence.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["plan", "position"], name="one_step_per_position")]

    @property
    def done(self) -> bool:
        return self.position < self.plan.cursor

    @classmethod
    def in_force(cls, run: Run) -> "models.QuerySet[Step]":
        """The current plan's steps, after those that earlier plans finished."""
        kept = models.Q(plan=run.plan_id) | models.Q(position__lt=models.F("plan__cursor"))
        return cls.objects.filter(kept, plan__run=run).select_related("plan")
