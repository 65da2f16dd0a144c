"""Signing in, and one-time links."""

from typing import Any

from django.contrib import auth
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse, reverse_lazy

from review import invitations
from review.forms.people import WelcomeForm
from review.views.base import form_page, posted


class SignIn(LoginView):
    template_name = "account/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(nobody_yet=invitations.nobody_can_sign_in(), **kwargs)


class ChangePassword(SuccessMessageMixin[Any], PasswordChangeView):
    template_name = "account/password.html"
    success_url = reverse_lazy("queue")
    success_message = "Your password is changed."


def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    form = WelcomeForm(posted(request))
    if invitation.account:
        form.fields["name"].initial, form.fields["name"].disabled = invitation.account.username, True

    def save() -> str:
        data = form.cleaned()
        auth.login(request, invitations.redeem(invitation, data["name"], data["password"]))
        return reverse("queue")

    return form_page(request, "account/welcome.html", {"form": form, "first": not invitation.account}, save)
