"""The only writer of run state. It checks what is possible; `review` checks who may."""

from agents.harness.acceptance import accepted_by, decide_acceptance
from agents.harness.approvals import decide_approval, resolve
from agents.harness.controls import answer, cancel, pause, resume, roll_back, steer, top_up
from agents.harness.goals import mandatory_criteria, revise_goal
from agents.harness.guards import Act, obstacle
from agents.harness.intake import create_run, submit
from agents.harness.loop import advance
from agents.harness.parts import other_parts, played_by
from agents.harness.retractions import last_decision, retract, retractable
from agents.harness.reviews import give_verdict
from agents.harness.suggestions import goal_with, suggested_criteria
from agents.harness.sweep import release_all_leases, sweep
from agents.harness.switch import start_agents, stop_agents

__all__ = [
    "Act",
    "accepted_by",
    "advance",
    "answer",
    "cancel",
    "create_run",
    "decide_acceptance",
    "decide_approval",
    "give_verdict",
    "goal_with",
    "last_decision",
    "mandatory_criteria",
    "obstacle",
    "other_parts",
    "pause",
    "played_by",
    "release_all_leases",
    "resolve",
    "resume",
    "retract",
    "retractable",
    "revise_goal",
    "roll_back",
    "start_agents",
    "steer",
    "stop_agents",
    "submit",
    "suggested_criteria",
    "sweep",
    "top_up",
]
