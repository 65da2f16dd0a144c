"""A project's policy and the decisions that follow from it."""

from agents.policy.decisions import Ruling, rule_on
from agents.policy.schema import Policy, RiskPolicy

__all__ = ["Policy", "RiskPolicy", "Ruling", "rule_on"]
