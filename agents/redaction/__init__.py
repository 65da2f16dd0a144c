"""Find what is left of removed evidence in other texts, and blank it. Plain Python, no Django."""

from agents.redaction.blanking import Blanker, could_have_been
from agents.redaction.quotations import Quotations, is_acknowledgement
from agents.redaction.secrets import Secrets
from agents.redaction.values import blank_field, texts_in

__all__ = [
    "Blanker",
    "Quotations",
    "Secrets",
    "blank_field",
    "could_have_been",
    "is_acknowledgement",
    "texts_in",
]
