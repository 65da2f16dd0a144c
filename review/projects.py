"""Projects, their people and their policy."""

from collections.abc import Collection

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.text import slugify

from agents.errors import Conflict, Forbidden, Invalid
from agents.models import Account, Membership, PolicyVersion, Project, Role
from agents.policy import Policy
from review import access

FOUNDER_ROLES = (Role.REVIEWER, Role.OWNER, Role.ADMIN)


def account_named(name: str) -> Account:
    """The account with this name. A new one has no password, so nobody can sign in as it."""
    name = Account.normalize_username(name)
    try:
        Account._meta.get_field("username").clean(name, None)
    except ValidationError:
        detail = f"“{name}” cannot be a name: use up to 150 letters, digits and @ . + - _ with no spaces."
        raise Invalid("name", detail) from None
    return Account.objects.get_or_create(username=name, defaults={"password": make_password(None)})[0]


@transaction.atomic
def store_roles(account: Account, project: Project, roles: Collection[str]) -> None:
    """The default project's people have the same roles among the examples."""
    examples = Project.objects.filter(is_examples=True) if project.slug == Project.DEFAULT_SLUG else ()
    for each in (project, *examples):
        account.memberships.filter(project=each).exclude(role__in=roles).delete()
        held = (Membership(account=account, project=each, role=role) for role in roles)
        Membership.objects.bulk_create(held, ignore_conflicts=True)


@transaction.atomic
def set_roles(project: Project, name: str, roles: Collection[str], *, actor: Account) -> Account:
    # Locked, so that two admins cannot each remove the other.
    Project.objects.select_for_update().get(id=project.id)
    access.require_admin(actor, project)
    account = account_named(name)
    store_roles(account, project, roles)
    agents = project.memberships.filter(role=Role.AGENT).values("account")
    if not project.memberships.filter(role=Role.ADMIN).exclude(account__in=agents).exists():
        raise Invalid("roles", f"{project} must keep an admin who does not hold the agent role.")
    return account


def may_create(account: Account) -> bool:
    return access.projects_as_person(account, Role.ADMIN).filter(is_examples=False).exists()


@transaction.atomic
def create(name: str, *, actor: Account) -> Project:
    if not may_create(actor):
        raise Forbidden("Only an admin of an existing project can create one.")
    slug = slugify(name, allow_unicode=True)[:50]
    if not slug:
        raise Invalid("name", "A project's name needs a letter or a digit.")
    project, created = Project.objects.get_or_create(slug=slug, defaults={"name": name})
    if not created:
        raise Invalid("name", f"There is already a project called “{slug}”.")
    store_roles(actor, project, FOUNDER_ROLES)
    return project


@transaction.atomic
def publish_policy(
    project: Project, policy: Policy, *, based_on: int, note: str, actor: Account
) -> PolicyVersion:
    access.require_admin(actor, project)
    Project.objects.select_for_update().get(id=project.id)
    current = PolicyVersion.current(project)
    if current.version != based_on:
        detail = f"Version {current.version} was published after your preview, so nothing was published now."
        raise Conflict(detail, code="stale_policy")
    require_difference(current, policy)
    document = policy.model_dump(mode="json")
    return project.policies.create(version=based_on + 1, document=document, note=note, published_by=actor)


def require_difference(current: PolicyVersion, policy: Policy) -> None:
    if current.policy == policy:
        raise Invalid("policy", f"Nothing differs from version {current.version}.")
