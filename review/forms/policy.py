"""The policy, as a table of settings by risk."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import QueryDict

from agents.models import PolicyVersion, Risk
from agents.policy import Policy, RiskPolicy
from agents.tools import TOOLS
from review.forms.base import Form, validated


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
        allowed = [name for name in TOOLS if name not in current.policy.denied_tools]
        super().__init__(data, initial={"based_on": current.version, "tools": allowed})
        for risk in Risk.values:
            for name, value in current.policy.for_risk(risk):
                self.fields[f"{risk}_{name}"] = _field(name, risk, value)

    def rows(self) -> Iterator[tuple[str | None, list[forms.BoundField]]]:
        for name, setting in RiskPolicy.model_fields.items():
            yield setting.title, [self[f"{risk}_{name}"] for risk in Risk.values]

    def policy(self) -> Policy:
        data = self.cleaned()
        risks = {
            risk: {name: data[f"{risk}_{name}"] for name in RiskPolicy.model_fields} for risk in Risk.values
        }
        return validated(Policy, denied_tools=[name for name in TOOLS if name not in data["tools"]], **risks)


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
