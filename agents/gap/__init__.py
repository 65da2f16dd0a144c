"""The gap between a conclusion's claims and its evidence. Plain Python."""

from agents.gap.checker import check
from agents.gap.types import Basis, Claim, Document, Label, Link

__all__ = ["Basis", "Claim", "Document", "Label", "Link", "check"]
