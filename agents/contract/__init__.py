"""What people and programs send to Holdgate. Forms and the API validate with the same classes."""

from agents.contract.base import Input, field_errors
from agents.contract.checks import Check, parse_check
from agents.contract.decisions import (
    AcceptanceIn,
    AnswerIn,
    ApprovalIn,
    GoalEditIn,
    MessageIn,
    ResolutionIn,
    RetractionIn,
    RollbackIn,
    TopUpIn,
    VerdictIn,
)
from agents.contract.work import CriterionIn, EvidenceIn, GoalIn, RunIn, SourceIn, SubmissionIn, WorkspaceIn

__all__ = [
    "AcceptanceIn",
    "AnswerIn",
    "ApprovalIn",
    "Check",
    "CriterionIn",
    "EvidenceIn",
    "GoalEditIn",
    "GoalIn",
    "Input",
    "MessageIn",
    "ResolutionIn",
    "RetractionIn",
    "RollbackIn",
    "RunIn",
    "SourceIn",
    "SubmissionIn",
    "TopUpIn",
    "VerdictIn",
    "WorkspaceIn",
    "field_errors",
    "parse_check",
]
