"""A model's address, key and name."""

from django import forms
from django.http import QueryDict

from agents.errors import Invalid
from agents.llm.transport import is_address
from agents.models import ModelEndpoint
from review.forms.base import Form

_SHOWN = ("base_url", "model", "window", "input_price", "output_price")


def _price(label: str) -> forms.DecimalField:
    return forms.DecimalField(required=False, min_value=0, max_digits=10, decimal_places=4, label=label)


class EndpointForm(Form):
    base_url = forms.CharField(
        max_length=500,
        label="Address",
        help_text="Such as https://api.openai.com/v1 or http://localhost:11434/v1",
    )
    model = forms.CharField(max_length=200, label="Model name")
    key = forms.RegexField(
        r"^[!-~]+$",
        strip=True,
        required=False,
        max_length=4000,
        label="Key",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        error_messages={"invalid": "A key has only ASCII letters, digits and punctuation, with no spaces."},
    )
    window = forms.IntegerField(min_value=2048, max_value=10**8, label="Context window, in tokens")
    input_price = _price("$ per million tokens in")
    output_price = _price("$ per million tokens out")

    def __init__(self, data: QueryDict | None, row: ModelEndpoint) -> None:
        super().__init__(data, prefix=row.purpose, initial={name: getattr(row, name) for name in _SHOWN})
        self.row = row
        stored = "One is stored, encrypted. Leave this empty to keep it."
        self.fields["key"].help_text = stored if row.encrypted_key else "Local servers usually need none."

    def clean_base_url(self) -> str:
        address: str = self.cleaned_data["base_url"].rstrip("/").removesuffix("/chat/completions")
        if not is_address(address) or "@" in address:
            raise forms.ValidationError(
                "Give a valid http:// or https:// address, with no name or password in it."
            )
        return address

    def filled(self) -> ModelEndpoint:
        """The row with the form's values, not yet saved."""
        data, row = self.cleaned(), self.row
        if row.encrypted_key and not data["key"] and data["base_url"] != row.base_url:
            detail = "The stored key is not sent to a new address. Enter a key again, or disconnect first."
            raise Invalid("key", detail)
        for name in _SHOWN:
            setattr(row, name, data[name])
        if data["key"]:
            row.set_key(data["key"])
        return row
