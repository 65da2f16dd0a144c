"""Accounts, roles and projects."""

from django import forms
from django.contrib.auth import password_validation

from agents.models import Role
from review.forms.base import Form


def _password(label: str) -> forms.CharField:
    return forms.CharField(
        label=label, strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )


class WelcomeForm(Form):
    name = forms.CharField(max_length=150, label="Name", widget=forms.TextInput({"autocomplete": "username"}))
    password = _password("Password")
    again = _password("Password, again")

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        password_validation.validate_password(password)
        return password

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")


class MemberForm(Form):
    name = forms.CharField(max_length=150, label="Name")
    roles = forms.MultipleChoiceField(
        required=False, choices=Role.choices, widget=forms.CheckboxSelectMultiple, label="Roles"
    )


class ProjectForm(Form):
    name = forms.CharField(max_length=100, label="Name")
