"""Typed replies from any OpenAI-compatible server."""

from agents.llm.model import Choice, Model, Prompt
from agents.llm.types import Endpoint, Meter, ModelError, Usage, estimate_tokens

__all__ = ["Choice", "Endpoint", "Meter", "Model", "ModelError", "Prompt", "Usage", "estimate_tokens"]
