"""Test a connection with the smallest request that needs a typed reply."""

import time

from pydantic import BaseModel

from agents.llm.model import Model, Prompt
from agents.llm.types import Endpoint


class Ready(BaseModel):
    ready: bool


def probe(endpoint: Endpoint) -> float:
    """The seconds that it took. Raises `ModelError` with the cause if it did not work."""
    started = time.monotonic()
    Model(endpoint, "connection test").ask(Prompt("This is a connection test.", "Are you ready?"), Ready)
    return time.monotonic() - started
