"""Typed replies and checked tool calls from any OpenAI-compatible server."""

from agents.llm.choices import Choice
from agents.llm.model import Model
from agents.llm.profile import Feature, Profile
from agents.llm.prompts import Call, Prompt, Turn
from agents.llm.schemas import schema_of
from agents.llm.types import Endpoint, Exchange, Meter, ModelError, Usage, estimate_tokens

__all__ = [
    "Call",
    "Choice",
    "Endpoint",
    "Exchange",
    "Feature",
    "Meter",
    "Model",
    "ModelError",
    "Profile",
    "Prompt",
    "Turn",
    "Usage",
    "estimate_tokens",
    "schema_of",
]
