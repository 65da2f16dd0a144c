"""The pages of triggers."""

from django.urls import path

from review.views import triggers

_PLAYBOOK = "projects/<str:slug>/playbooks/<slug:name>/"
_TRIGGER = "projects/<str:slug>/triggers/<int:trigger_id>/"

urlpatterns = [
    path(f"{_PLAYBOOK}schedules/new/", triggers.add_schedule, name="add-schedule"),
    path(f"{_PLAYBOOK}incoming-webhooks/new/", triggers.add_webhook, name="add-incoming-webhook"),
    path("projects/<str:slug>/schedule-preview/", triggers.preview_schedule, name="preview-schedule"),
    path(_TRIGGER, triggers.trigger_page, name="trigger"),
    path(f"{_TRIGGER}edit/", triggers.edit_trigger, name="edit-trigger"),
]
