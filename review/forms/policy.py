"""The policy, as a table of settings by risk."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import QueryDict

from agents.models import PolicyVersion, Risk
from agents.policy import Policy, RiskPolicy
from agents.tools import TOOLS
from review.forms.base import Form, validated

_SHOWN = (
    "review",
    "separate_people",
    "waivers",
    "model_evaluates",
    "rounds",
    "steps",
    "tokens",
    "money",
    "minutes",
)


class PolicyForm(Form):
    based_on = forms.IntegerField(widget=forms.HiddenInput, label="Version")
    tools = forms.MultipleChoiceField(
        required=False,
        label="Tools that agents may use",
        widget=forms.CheckboxSelectMultiple,
        choices=[(name, f"{name}: {tool.description}") for name, tool in TOOLS.items()],
    )
    note = forms.CharField(required=False, max_length=200, label="What changed, and why")

    def __init__(self, data: QueryDict | None, current: PolicyVersion) -> None:
        allowed = [name for name in TOOLS if name not in current.policy.revoked_tools]
        super().__init__(data, initial={"based_on": current.version, "tools": allowed})
        self._current = current.document
        for risk in Risk.values:
            for name in _SHOWN:
                self.fields[f"{risk}_{name}"] = _field(
                    name, risk, getattr(current.policy.for_risk(risk), name)
                )

    def rows(self) -> Iterator[tuple[str | None, list[forms.BoundField]]]:
        for name in _SHOWN:
            yield RiskPolicy.model_fields[name].title, [self[f"{risk}_{name}"] for risk in Risk.values]

    def policy(self) -> Policy:
        data = self.cleaned()
        risks = {
            risk: self._current[risk] | {name: data[f"{risk}_{name}"] for name in _SHOWN}
            for risk in Risk.values
        }
        return validated(Policy, revoked_tools=[name for name in TOOLS if name not in data["tools"]], **risks)


def _field(name: str, risk: str, value: Any) -> forms.Field:
    setting = RiskPolicy.model_fields[name]
    label = f"{setting.title}, at {risk} risk"
    field: forms.Field
    if setting.annotation is bool:
        field = forms.BooleanField(required=False, initial=value, label=label)
    elif setting.annotation is int:
        field = forms.IntegerField(initial=value, label=label)
    else:
        field = forms.DecimalField(required=False, initial=value, label=label)
        field.widget.attrs["placeholder"] = "No limit"
    field.widget.attrs["aria-label"] = label
    return field
