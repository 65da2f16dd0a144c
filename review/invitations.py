"""One-time links: the only way in which an account gets its first password."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agents.errors import Forbidden, Invalid, NotFound
from agents.hashing import hash_text
from agents.models import Account, Project, Role
from review import access, projects
from review.models import Invitation

LIFETIME = timedelta(days=7)
_SPENT = "This link has been used, has expired or has been replaced by a newer one."


def nobody_can_sign_in() -> bool:
    return not Account.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists()


def first_account_path() -> str | None:
    return _issue(None) if nobody_can_sign_in() else None


def may_invite(account: Account, actor: Account) -> bool:
    """Whoever holds the link becomes the account, so the admin must already control all that it can reach."""
    beyond = access.projects_of(account).exclude(id__in=access.projects_as_person(actor, Role.ADMIN))
    return not account.has_usable_password() and not beyond.exists()


def invite(account: Account, *, actor: Account) -> str:
    if not may_invite(account, actor):
        raise Forbidden(f"{account.username} has a password, or belongs to a project that you do not manage.")
    account.invitations.all().delete()
    return _issue(account)


def find(secret: str) -> Invitation:
    invitation = Invitation.objects.filter(hash=hash_text(secret), expires_at__gt=timezone.now()).first()
    if invitation is None:
        raise NotFound(_SPENT)
    return invitation


@transaction.atomic
def redeem(invitation: Invitation, name: str, password: str) -> Account:
    # Deleting is the claim: of two people who open a link at once, one deletes nothing.
    if not Invitation.objects.filter(account=invitation.account).delete()[0]:
        raise NotFound(_SPENT)
    account = invitation.account or _first_account(name)
    account.set_password(password)
    account.save()
    return account


def _first_account(name: str) -> Account:
    if Account.objects.filter(username=Account.normalize_username(name)).exists():
        raise Invalid("name", f"An API account is already called “{name}”. Choose another name.")
    account = projects.account_named(name)
    projects.store_roles(account, Project.default(), projects.FOUNDER_ROLES)
    return account


def _issue(account: Account | None) -> str:
    secret = secrets.token_urlsafe(24)
    Invitation.objects.create(account=account, hash=hash_text(secret), expires_at=timezone.now() + LIFETIME)
    return reverse("welcome", args=[secret])
