"""The models that a project's admins have connected."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac

from agents.llm import Endpoint, ModelError
from agents.llm.types import DEFAULT_WINDOW
from agents.models.projects import Project


def _cipher() -> Fernet:
    key = salted_hmac("holdgate.model-keys", "fernet", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


class ModelEndpoint(models.Model):
    class Purpose(models.TextChoices):
        AGENT = "agent"
        EVALUATOR = "evaluator"

    project = models.ForeignKey(Project, models.CASCADE, related_name="endpoints")
    purpose = models.CharField(max_length=20, choices=Purpose)
    base_url = models.CharField(max_length=500)
    model = models.CharField(max_length=200)
    encrypted_key = models.TextField(blank=True)
    window = models.PositiveIntegerField(default=DEFAULT_WINDOW)
    input_price = models.DecimalField(max_digits=10, decimal_places=4, null=True, blank=True)
    output_price = models.DecimalField(max_digits=10, decimal_places=4, null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "purpose"], name="one_model_per_purpose")]

    def set_key(self, key: str) -> None:
        self.encrypted_key = _cipher().encrypt(key.encode()).decode() if key else ""

    def endpoint(self) -> Endpoint:
        try:
            key = _cipher().decrypt(self.encrypted_key).decode() if self.encrypted_key else ""
        except InvalidToken:
            message = "The model's key was stored under another secret key. Enter it again on the Model page."
            raise ModelError("model_unauthorized", message) from None
        prices = self.input_price, self.output_price
        return Endpoint(self.base_url, self.model, key, self.window, settings.MODEL_TIMEOUT, *prices)

    @classmethod
    def resolve(cls, project: Project, purpose: str) -> Endpoint | None:
        """The project's model for this purpose, else its agents' model, else the server's own."""
        stored = {row.purpose: row for row in project.endpoints.all()}
        if row := stored.get(purpose) or stored.get(cls.Purpose.AGENT):
            return row.endpoint()
        name = (purpose == cls.Purpose.EVALUATOR and settings.EVALUATOR_MODEL) or settings.MODEL
        if not name:
            return None
        limits = settings.MODEL_WINDOW, settings.MODEL_TIMEOUT
        return Endpoint(settings.OPENAI_BASE_URL, name, settings.OPENAI_API_KEY, *limits)

    @classmethod
    def has_agent(cls, project: Project) -> bool:
        return bool(settings.MODEL) or project.endpoints.filter(purpose=cls.Purpose.AGENT).exists()
