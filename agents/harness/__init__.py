"""The only writer of run state. It checks what is possible; `review` checks who may."""

from agents.harness.acceptance import accepted_by, decide_acceptance
from agents.harness.controls import answer, cancel, resume
from agents.harness.goals import mandatory_criteria, revise_goal
from agents.harness.guards import Act, obstacle
from agents.harness.intake import create_run, submit
from agents.harness.loop import advance
from agents.harness.parts import other_parts, played_by
from agents.harness.reviews import give_verdict
from agents.harness.suggestions import goal_with, suggested_criteria
from agents.harness.sweep import release_all_leases, sweep

__all__ = [
    "Act",
    "accepted_by",
    "advance",
    "answer",
    "cancel",
    "create_run",
    "decide_acceptance",
    "give_verdict",
    "goal_with",
    "mandatory_criteria",
    "obstacle",
    "other_parts",
    "played_by",
    "release_all_leases",
    "resume",
    "revise_goal",
    "submit",
    "suggested_criteria",
    "sweep",
]
