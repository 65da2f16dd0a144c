"""The executor: the next action inside the current step."""

from dataclasses import replace

from pydantic import BaseModel, Field

from agents.llm import Call, Choice, Model, Prompt, Turn, schema_of
from agents.roles.prompting import LEAST_EXCERPT, render, render_result
from agents.roles.proposals import ProposedAction, StepDone
from agents.roles.snapshot import Snapshot
from agents.tools import TOOLS, Tool


class Finish(BaseModel):
    summary: str = Field("", max_length=600, description="What this step found, in a sentence.")


FINISH = Choice(
    "finish_step",
    "Propose that the current step is done.",
    schema_of(Finish),
    lambda arguments: Finish.model_validate(arguments).model_dump(),
)


def act(snapshot: Snapshot, model: Model) -> ProposedAction | StepDone:
    offered = [*(_choice(TOOLS[name], snapshot) for name in snapshot.tools), FINISH]
    limit = 4 * model.endpoint.window
    while not model.fits(prompt := _prompt(snapshot, limit), offered) and limit > LEAST_EXCERPT:
        limit = limit * 3 // 4
    call = model.choose(prompt, offered)[0]
    if call.name == FINISH.name:
        return StepDone(call.arguments["summary"])
    return ProposedAction(call.name, call.arguments)


def _choice(tool: Tool, snapshot: Snapshot) -> Choice:
    shape = tool.arguments
    schema = schema_of(shape, {"name": snapshot.sources}) if isinstance(shape, type) else dict(shape)
    return Choice(tool.name, tool.description, schema, tool.checked)


def _prompt(snapshot: Snapshot, limit: int) -> Prompt:
    turns = tuple(
        Turn(
            (Call(action.tool, dict(action.arguments)),),
            (render_result("executor", run=snapshot, action=action, limit=limit),),
        )
        for action in snapshot.actions
    )
    return replace(render("executor", run=snapshot, limit=limit), turns=turns)
