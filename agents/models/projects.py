"""Accounts, projects and the roles that join them."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils.crypto import salted_hmac

from agents.models.rereading import Rereads


class Account(AbstractBaseUser):
    """A person or a program. It has no powers of its own: membership gives them all."""

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    language = models.CharField(max_length=20, blank=True, help_text="Empty to follow the browser.")
    is_active = models.BooleanField(default=True)
    session_version = models.PositiveIntegerField(default=0, help_text="Raising it ends every session.")
    created_at = models.DateTimeField(auto_now_add=True)

    USERNAME_FIELD = "username"

    objects = BaseUserManager["Account"]()

    # Never stored. While the account acts through a token: the ids of the only projects that it may reach.
    scope: frozenset[int] | None = None

    def get_session_auth_hash(self) -> str:
        state = f"{self.session_version}:{super().get_session_auth_hash()}"
        return salted_hmac("holdgate.session", state, algorithm="sha256").hexdigest()


class Role(models.TextChoices):
    REVIEWER = "reviewer"
    OWNER = "owner"
    ADMIN = "admin"
    AGENT = "agent"
    AUDITOR = "auditor"


class Project(Rereads):
    DEFAULT_SLUG = "default"

    slug = models.SlugField(unique=True, allow_unicode=True)
    name = models.CharField(max_length=100)
    is_examples = models.BooleanField(default=False)
    agents_stopped_by = models.ForeignKey(Account, models.PROTECT, null=True, related_name="+")
    retention_days = models.PositiveIntegerField(null=True, help_text="For ended runs. Null is for ever.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["is_examples", "id"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def default(cls) -> "Project":
        return cls.objects.get_or_create(slug=cls.DEFAULT_SLUG, defaults={"name": "Default"})[0]


class Membership(models.Model):
    """One role of one account in one project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    account = models.ForeignKey(Account, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "project", "role"], name="one_of_each_role")
        ]
