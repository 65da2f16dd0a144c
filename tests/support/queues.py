"""Runs that wait for people, and what a queue shows of them."""

from datetime import timedelta

from django.db.models import F

from agents.models import Event, Run
from tests.support.work import OUTCOME, goal, suite


def for_review(author, title="Do the work", risk="normal", **more):
    return author.start(goal(risk, suite=OUTCOME) | {"title": title, **more}, submission=suite())


def age(run, hours):
    earlier = timedelta(hours=hours)
    Run.objects.filter(id=run["id"]).update(status_since=F("status_since") - earlier)
    Event.objects.filter(run=run["id"]).update(at=F("at") - earlier)


def listed(person, query=""):
    return person.get(f"/queue?{query}")["items"]


def titles(person, query=""):
    return [item["title"] for item in listed(person, query)]


def assign(person, run, name, expect=200):
    return person.post(f"/runs/{run['id']}/assignment", {"assignee": name}, expect)


def reserve(person, run, expect=200, **body):
    return person.post(f"/runs/{run['id']}/reservation", body, expect)
