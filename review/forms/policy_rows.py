"""The rows of the policy's form: a rule, and a mandatory criterion."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from django import forms
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from pydantic import BaseModel, ValidationError

from agents.contract import CriterionIn, field_errors
from agents.policy import RISKS, Rule
from review.forms.base import Form, Prose
from review.forms.goal import CriterionForm
from review.pages.policy_words import DECISIONS, EFFECTS, REACHES

T = TypeVar("T", bound=BaseModel)


class Items(Prose):
    """Several values in one box."""

    divider, joiner = r"[,\s]", ", "

    def __init__(self, label: StrOrPromise, placeholder: StrOrPromise = "", **kwargs: Any) -> None:
        super().__init__(1, label=label, required=False, **kwargs)
        self.widget.attrs |= {"placeholder": placeholder, "spellcheck": "false", "autocapitalize": "none"}

    def clean(self, value: Any) -> list[str]:
        items = (item.strip() for item in re.split(self.divider, super().clean(value)))
        return list(dict.fromkeys(filter(None, items)))

    def prepare_value(self, value: Any) -> Any:
        return self.joiner.join(value) if isinstance(value, list) else value


class Paths(Items):
    divider = r"(?<!\\),|\n"

    def validate(self, value: str) -> None:
        if re.search(r"(?<!\\)\{[^{}]*,", value):
            raise forms.ValidationError(
                _("Braces are not expanded. Write each pattern out, like *.js, *.ts.")
            )


class Commands(Items):
    divider = joiner = "\n"


def _risks() -> forms.Field:
    return forms.MultipleChoiceField(
        label=_("Risks"),
        initial=RISKS,
        choices=[(risk, risk) for risk in RISKS],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one risk.")},
    )


def _choice(label: StrOrPromise, choices: Mapping[str, StrOrPromise], initial: str) -> forms.Field:
    widget = forms.Select({"aria-label": label})
    return forms.ChoiceField(label=label, choices=list(choices.items()), initial=initial, widget=widget)


def built(contract: type[T], values: dict[str, Any], form: forms.Form, names: dict[str, str]) -> T | None:
    """The contract's object; or None, with each fault put on the field that `names` gives for its part."""
    try:
        return contract.model_validate(values)
    except ValidationError as error:
        for path, message in field_errors(error.errors()).items():
            name = next((name for part, name in names.items() if f"{path}.".startswith(f"{part}.")), None)
            form.add_error(name, message)
        return None


class RuleForm(Form):
    # A row that was added and forgotten must not allow everything.
    decision = _choice(_("Decision"), DECISIONS, "ask")
    effect = _choice(_("Effect"), EFFECTS, "any")
    tool = Items(_("Tools"), _("any tool"))
    reach = _choice(_("Place"), REACHES, "any")
    path = Paths(_("Path"), _("any path"))
    host = Items(_("Host"), _("any host"))
    command = Commands(_("Command"), _("any command"))
    risks = _risks()
    note = forms.CharField(required=False, max_length=200, label=_("Note"))

    rule: Rule | None = None

    def clean(self) -> None:
        if not self.errors:
            self.rule = built(Rule, self.cleaned_data, self, {name: name for name in self.fields})


class MandatoryForm(CriterionForm):
    key = forms.CharField(
        required=False, max_length=64, label=_("Key"), widget=forms.TextInput({"placeholder": _("automatic")})
    )
    risks = _risks()

    def criterion(self, spare_key: str) -> CriterionIn | None:
        row = self.cleaned_data
        values = {"key": row["key"] or spare_key, **self.demand()}
        return built(
            CriterionIn,
            values,
            self,
            {"key": "key", "text": "text", "check": "value", "evidence_from": "evidence_from"},
        )

    def clean(self) -> None:
        super().clean()
        row = self.cleaned_data
        if not re.fullmatch(r"[\w.:-]*", row.get("key", "")):
            self.add_error("key", _("Use letters, digits and . : _ - with no spaces."))
        if row.get("key") and not row.get("text") and "text" not in self.errors:
            self.add_error("text", _("Say what must be true, or remove the row."))
