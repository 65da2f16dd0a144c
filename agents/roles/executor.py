"""The executor: the next action inside the current step."""

from pydantic import BaseModel, Field

from agents.llm import Choice, Model
from agents.roles.prompting import render_to_fit
from agents.roles.proposals import ProposedAction, StepDone
from agents.roles.snapshot import Snapshot
from agents.tools import TOOLS


class Finish(BaseModel):
    summary: str = Field("", max_length=600, description="What this step found, in a sentence.")


FINISH = Choice("finish_step", "Propose that the current step is done.", Finish)


def act(snapshot: Snapshot, model: Model) -> ProposedAction | StepDone:
    offered = [Choice(name, TOOLS[name].description, TOOLS[name].arguments) for name in snapshot.tools]
    prompt = render_to_fit("executor", model, run=snapshot)
    name, arguments = model.choose(prompt, [*offered, FINISH], {"name": snapshot.sources})
    if isinstance(arguments, Finish):
        return StepDone(arguments.summary)
    return ProposedAction(name, arguments.model_dump())
