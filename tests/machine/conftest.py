from collections import Counter
from dataclasses import dataclass, field

import pytest
from django.db.models import F

from agents.models import AGENTS_TURN, Project, Run, Status
from tests.machine import oracle, tracker, workers
from tests.machine.ledger import ROLES
from tests.machine.model import Model
from tests.support.api import Api
from tests.support.work import publish


@dataclass
class Stage:
    """What all the runs share."""

    people: dict
    model: Model
    tracker: tracker.Tracker
    broker: workers.Broker
    reached: Counter = field(default_factory=Counter)

    def clear(self):
        """A run that was cut short must leave nothing for the next one to find."""
        Run.objects.filter(status__in=AGENTS_TURN).update(status=Status.CANCELLED, fence=F("fence") + 1)
        self.model.forget()
        self.tracker.forget()
        self.broker.tasks, self.broker.sent_before_commit = [], 0
        self.reached["runs"] += 1


@pytest.fixture
def stage(transactional_db, model_server, monkeypatch, settings):
    settings.OPENAI_BASE_URL, settings.MODEL = model_server.url, "scripted"
    project = Project.default()
    people = {name: Api.member(name, project, *roles) for name, roles in ROLES.items()}
    with tracker.Tracker() as server:
        server.register(project, people["alice"].account)
        publish(project, rules=tracker.RULES, rounds=oracle.ROUNDS, steps=4)
        yield Stage(people, Model(model_server), server, workers.take_over(monkeypatch, settings))
