"""A policy's versions, each with what it changed."""

from collections.abc import Iterator
from itertools import zip_longest

from agents.models import PolicyVersion, Project, Risk
from agents.policy import Policy, RiskPolicy


def versions(project: Project) -> list[tuple[PolicyVersion, list[str]]]:
    published = list(project.policies.select_related("published_by"))
    return [
        (version, list(_differences(before.policy, version.policy)) if before else [])
        for version, before in zip_longest(published, published[1:])
    ]


def _differences(old: Policy, new: Policy) -> Iterator[str]:
    for risk in Risk.values:
        for (name, was), (_, now) in zip(old.for_risk(risk), new.for_risk(risk), strict=True):
            if was != now:
                yield f"{RiskPolicy.model_fields[name].title}, at {risk} risk: {_shown(was)} → {_shown(now)}"
    for tool in sorted(set(old.revoked_tools) ^ set(new.revoked_tools)):
        yield f"{tool} is {'denied' if tool in new.revoked_tools else 'allowed'}"


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "no limit" if value is None else f"{value:,}"
