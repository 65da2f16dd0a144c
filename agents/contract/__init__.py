"""What people and programs send to Holdgate. Forms and the API validate with the same classes."""

from agents.contract.base import Input, field_errors
from agents.contract.checks import Check, parse_check
from agents.contract.decisions import AcceptanceIn, AnswerIn, GoalEditIn, VerdictIn
from agents.contract.work import CriterionIn, EvidenceIn, GoalIn, RunIn, SourceIn, SubmissionIn

__all__ = [
    "AcceptanceIn",
    "AnswerIn",
    "Check",
    "CriterionIn",
    "EvidenceIn",
    "GoalEditIn",
    "GoalIn",
    "Input",
    "RunIn",
    "SourceIn",
    "SubmissionIn",
    "VerdictIn",
    "field_errors",
    "parse_check",
]
