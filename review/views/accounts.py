"""Signing in, passwords and one-time links."""

from typing import Any

from django.contrib import auth
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse, reverse_lazy
from django.utils.translation import gettext_lazy

from review import invitations, projects
from review.forms.people import PasswordForm, WelcomeForm
from review.views.base import account, form_page, posted


class SignIn(LoginView):
    template_name = "account/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(nobody_yet=invitations.nobody_can_sign_in(), **kwargs)


class ChangePassword(SuccessMessageMixin[Any], PasswordChangeView):
    template_name = "account/password.html"
    form_class = PasswordForm
    success_url = reverse_lazy("account")
    success_message = gettext_lazy("Your password is changed, and your other sessions are signed out.")

    @transaction.atomic
    def form_valid(self, form: Any) -> HttpResponse:
        me = account(self.request)
        projects.log_wherever(me, "person.password_changed", "Changed their password.", by=me.username)
        return super().form_valid(form)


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
