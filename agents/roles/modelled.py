"""The agent whose roles a model fills."""

from dataclasses import dataclass

from agents.llm import Endpoint, Meter, Model
from agents.roles import executor, planner, writer
from agents.roles.proposals import Draft, ProposedAction, ProposedPlan, StepDone
from agents.roles.snapshot import Snapshot


@dataclass(frozen=True)
class ModelAgent:
    endpoint: Endpoint
    meter: Meter

    def plan(self, snapshot: Snapshot) -> ProposedPlan:
        return planner.plan(snapshot, Model(self.endpoint, "planner", self.meter))

    def act(self, snapshot: Snapshot) -> ProposedAction | StepDone:
        return executor.act(snapshot, Model(self.endpoint, "executor", self.meter))

    def write(self, snapshot: Snapshot) -> Draft:
        return writer.write(snapshot, Model(self.endpoint, "writer", self.meter))
