"""The HTTP API under /api/v1."""

from django.http import HttpRequest
from ninja import NinjaAPI, Swagger
from ninja.security import HttpBearer

from agents.models import Account
from review import tokens
from review.api import errors, retractions, runs, work


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Account | None:
        return tokens.account_for(token)


api = NinjaAPI(
    title="Holdgate",
    version="1",
    urls_namespace="api",
    auth=Bearer(),
    docs=Swagger(settings={"validatorUrl": None}),
    description="Get a token with `holdgate token NAME --role ROLE`.",
)
api.add_router("", runs.router)
api.add_router("", retractions.router)
api.add_router("", work.router)
errors.handle_for(api)
