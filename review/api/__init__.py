"""The HTTP API under /api/v1."""

from django.http import HttpRequest
from ninja import Swagger
from ninja.security import HttpBearer

from agents.models import Account
from review import tokens
from review.api import (
    account,
    additions,
    artifacts,
    autonomy,
    bodies,
    comparisons,
    document,
    endpoints,
    errors,
    evaluator,
    insights,
    lessons,
    log,
    long_polls,
    marks,
    material,
    owners,
    people,
    playbooks,
    policy,
    receipts,
    redactions,
    retention,
    retractions,
    revisions,
    runs,
    skills,
    task_sets,
    team,
    token_routes,
    tools,
    trace,
    triggers,
    turns,
    webhooks,
    work,
)
from review.limits import rates


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Account | None:
        caller = tokens.account_for(token)
        if caller and not long_polls.is_asked_again(request):
            rates.count_request(token)
        return caller


api = document.DocumentedOnce(
    title="Holdgate",
    version="1",
    urls_namespace="api",
    auth=Bearer(),
    docs=Swagger(settings={"validatorUrl": None}),
    description="Get a token with `holdgate token NAME --role ROLE`.",
)
api.add_router("", runs.router)
api.add_router("", additions.router)
api.add_router("", owners.router)
api.add_router("", receipts.router)
api.add_router("", artifacts.router)
api.add_router("", revisions.router)
api.add_router("", retractions.router)
api.add_router("", work.router)
api.add_router("", marks.router)
api.add_router("", people.router)
api.add_router("", account.router)
api.add_router("", material.router)
api.add_router("", policy.router)
api.add_router("", autonomy.router)
api.add_router("", team.router)
api.add_router("", playbooks.router)
api.add_router("", endpoints.router)
api.add_router("", tools.router)
api.add_router("", skills.router)
api.add_router("", lessons.router)
api.add_router("", insights.router)
api.add_router("", task_sets.router)
api.add_router("", comparisons.router)
api.add_router("", token_routes.router)
api.add_router("", log.router)
api.add_router("", evaluator.router)
api.add_router("", retention.router)
api.add_router("", redactions.router)
api.add_router("", trace.router)
api.add_router("", turns.router)
api.add_router("", triggers.router)
api.add_router("", webhooks.router)
api.add_decorator(bodies.with_exact_types)
errors.handle_for(api)
