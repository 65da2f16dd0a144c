"""The gap between a conclusion's claims and its evidence. Plain Python."""

from agents.gap.checker import check, examine
from agents.gap.types import Basis, Claim, Document, Label, Link, Note, Report

__all__ = ["Basis", "Claim", "Document", "Label", "Link", "Note", "Report", "check", "examine"]
