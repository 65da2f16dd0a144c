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
    RollbackIn,
    TopUpIn,
    VerdictIn,
)
from agents.contract.owners import MissingCriterionIn, WithdrawalIn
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
    "MissingCriterionIn",
    "ResolutionIn",
    "RollbackIn",
    "RunIn",
    "SourceIn",
    "SubmissionIn",
    "TopUpIn",
    "VerdictIn",
    "WithdrawalIn",
    "WorkspaceIn",
    "field_errors",
    "parse_check",
]
