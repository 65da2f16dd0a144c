"""API tokens."""

import secrets
from collections.abc import Collection

from django.db import transaction

from agents.hashing import hash_text
from agents.models import Account, Project
from review import access, projects


@transaction.atomic
def issue(name: str, project: Project, roles: Collection[str]) -> str:
    """For whoever runs the server. It adds roles and never removes one."""
    account = projects.account_named(name)
    projects.store_roles(account, project, {*roles, *access.roles_in(account, project)})
    secret = f"hg_{secrets.token_urlsafe(32)}"
    account.tokens.create(hash=hash_text(secret))
    return secret


def account_for(secret: str) -> Account | None:
    return Account.objects.filter(tokens__hash=hash_text(secret), is_active=True).first()
