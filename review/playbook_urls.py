from django.urls import path

from review.views import playbook_editor, playbooks

_ONE = "projects/<str:slug>/playbooks/<str:name>/"

urlpatterns = [
    path("playbooks/", playbooks.playbook_list, name="playbooks"),
    path("projects/<str:slug>/new-playbook/", playbook_editor.new, name="new-playbook"),
    path(_ONE, playbooks.playbook_page, name="playbook"),
    path(_ONE + "edit/", playbook_editor.edit, name="edit-playbook"),
    path(_ONE + "file/", playbooks.export, name="export-playbook"),
    path(_ONE + "retirement/", playbooks.retire, name="retire-playbook"),
    path("runs/<uuid:run_id>/playbook/", playbook_editor.from_run, name="save-as-playbook"),
    path("runs/<uuid:run_id>/playbook-criteria/", playbooks.add_criterion, name="add-to-playbook"),
]
