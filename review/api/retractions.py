"""The route that takes a decision back."""

from django.http import HttpRequest
from ninja import Router

from agents.contract import RetractionIn
from review import decisions
from review.api.base import RUN, act_on
from review.api.schemas import RunOut

router = Router(tags=["runs"])


@router.post("/runs/{run_id}/retractions", response=RUN)
def retract(request: HttpRequest, run_id: str, body: RetractionIn) -> RunOut:
    """Take back your latest verdict, hold or send-back, unless something has built on it."""
    return act_on(request, run_id, decisions.retract, body)
