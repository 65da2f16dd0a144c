"""The planner: from a goal to steps that gather evidence."""

from pydantic import BaseModel, Field

from agents.llm import Model
from agents.roles.prompting import render
from agents.roles.proposals import ProposedPlan, ProposedStep
from agents.roles.snapshot import CriterionView, Snapshot


class Step(BaseModel):
    title: str = Field(min_length=1, max_length=300)
    criteria: list[str] = Field(max_length=20)
    depends_on: list[int] = Field([], max_length=6, description="Numbers of earlier steps, from 1.")
    assumptions: list[str] = Field([], max_length=3)


class Plan(BaseModel):
    steps: list[Step] = Field(max_length=12)


def plan(snapshot: Snapshot, model: Model) -> ProposedPlan:
    keys = [criterion.key for criterion in snapshot.to_gather]
    reply = model.ask(render("planner", run=snapshot), Plan, {"criteria": keys})
    steps = [
        ProposedStep(step.title, tuple(step.criteria), tuple(step.depends_on), tuple(step.assumptions))
        for step in reply.steps
    ]
    # A forgotten criterion would cost a whole round. No steps at all is a proposal to finish.
    served = {key for step in steps for key in step.criteria}
    forgotten = [c for c in snapshot.to_gather if steps and c.key not in served and c.state == "missing"]
    return ProposedPlan((*steps, *map(step_for, forgotten)))


def step_for(criterion: CriterionView) -> ProposedStep:
    return ProposedStep(f"Find evidence: {criterion.text}", (criterion.key,))
