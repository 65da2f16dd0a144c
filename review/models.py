"""How people and programs get in. Secrets are stored only as hashes."""

from django.db import models

from agents.models import Account
from review.mail.models import Notice, Subscription  # noqa: F401
from review.turns.models import Assignment, Reservation  # noqa: F401


class Token(models.Model):
    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Invitation(models.Model):
    """A one-time link that sets an account's password or, with no account, creates the first."""

    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="invitations")
    hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Milestone(models.Model):
    """Something that happens once in an installation's life, even if its result is removed."""

    name = models.CharField(max_length=50, primary_key=True)
    reached_at = models.DateTimeField(auto_now_add=True)
