"""The one loop. Each turn thinks outside any transaction, then commits under the lease."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from uuid import UUID

from django.db import InterfaceError, OperationalError

from agents.harness import actions, failures, gate, leases, plans, snapshots
from agents.harness.budgets import Spending, Stop
from agents.harness.change import Change
from agents.harness.conclusions import conclude
from agents.llm import ModelError
from agents.models import Conclusion, ModelEndpoint, Run, Status
from agents.roles.modelled import ModelAgent
from agents.roles.proposals import Agent, StepDone
from agents.roles.quoting import QuotingAgent

Commit = Callable[[Change], None]
Purpose = ModelEndpoint.Purpose

logger = logging.getLogger(__name__)


def advance(run_id: UUID) -> None:
    with leases.hold(run_id) as lease, suppress(leases.Overtaken, Run.DoesNotExist):
        while lease and lease.is_held:
            spending = Spending(lease.run)
            try:
                _commit(lease, spending, _think(lease.run, spending))
            except (leases.Overtaken, OperationalError, InterfaceError):
                raise  # With the database away, the lease runs out and the sweep resumes the run.
            except Exception as error:
                _commit(lease, spending, _after_failure(lease.run, error))


def _commit(lease: leases.Lease, spending: Spending, commit: Commit) -> None:
    try:
        with lease.change() as change:
            spending.store(change)
            commit(change)
    except leases.Overtaken:
        spending.store_wasted()
        raise


def _think(run: Run, spending: Spending) -> Commit:
    match run.status:
        case Status.QUEUED:
            return lambda change: change.move(Status.PLANNING)
        case Status.PLANNING:
            snapshot = snapshots.take(run)
            plan = _agent(run, spending, Purpose.PLANNER).plan(snapshot)
            return partial(plans.adopt, proposal=plan, open_keys=[c.key for c in snapshot.to_gather])
        case Status.EXECUTING if action := actions.open_action(run):
            spending.before_tool()
            return partial(actions.observe, action=action, result=actions.perform(action))
        case Status.EXECUTING:
            proposal = _agent(run, spending, Purpose.EXECUTOR).act(snapshots.take(run))
            if isinstance(proposal, StepDone):
                return partial(plans.finish_step, summary=proposal.summary)
            return partial(actions.intend, proposal=proposal)
        case Status.DRAFTING:
            draft = _agent(run, spending, Purpose.WRITER).write(snapshots.take(run))
            return partial(conclude, conclusion=Conclusion(text=draft.text, writer=draft.writer))
        case _:
            return partial(gate.apply, evaluation=gate.evaluate(run, spending))


def _agent(run: Run, spending: Spending, purpose: str) -> Agent:
    has_agent = ModelEndpoint.has_agent(run.project)
    endpoint = ModelEndpoint.resolve(run.project, purpose) if has_agent else None
    return ModelAgent(endpoint, spending) if endpoint else QuotingAgent()


def _after_failure(run: Run, error: Exception) -> Commit:
    if isinstance(error, ModelError):
        return partial(failures.model_failed, error=error)
    if isinstance(error, Stop):
        return partial(failures.block, code=error.code, message=error.message)
    logger.error("Run %s failed while %s", run.id, run.status, exc_info=error)
    message = f"Holdgate itself failed ({type(error).__name__}). The server's log has the details."
    return partial(failures.block, code="internal_error", message=message)
