"""Endpoints, usage and failures."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Protocol

DEFAULT_WINDOW = 8192


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    window: int = DEFAULT_WINDOW
    timeout: float = 300
    input_price: Decimal | None = None  # Dollars for a million tokens.
    output_price: Decimal | None = None

    @property
    def reply_tokens(self) -> int:
        return min(self.window // 4, 16_384)

    @property
    def prompt_tokens(self) -> int:
        return self.window - self.reply_tokens

    def cost(self, input_tokens: int, output_tokens: int) -> Decimal | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1_000_000


@dataclass(frozen=True)
class Usage:
    role: str
    model: str
    input_tokens: int
    output_tokens: int
    estimated: bool
    cost: Decimal | None
    milliseconds: int


class Meter(Protocol):
    """Hears of every request, repairs included, and may refuse one by raising."""

    def before_call(self, endpoint: Endpoint) -> None: ...

    def after_call(self, usage: Usage) -> None: ...


class ModelError(Exception):
    """The model gave no usable reply. `retry_after` is set if waiting might help."""

    def __init__(self, code: str, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retry_after = retry_after


def estimate_tokens(text: str) -> int:
    """On the high side, as some servers silently cut a prompt that exceeds their window."""
    digits = sum(map(text.count, "0123456789"))
    return (len(text.encode()) - digits) // 3 + digits + 1
