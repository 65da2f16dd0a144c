from django.contrib.auth.views import LogoutView
from django.urls import path

from review.views import accounts, drafts, lists, model, next_item, policy, projects, run, tools, work

urlpatterns = [
    path("", lists.your_turn, name="queue"),
    path("next/", next_item.next_item, name="next"),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", accounts.ChangePassword.as_view(), name="password"),
    path("welcome/<slug:secret>/", accounts.welcome, name="welcome"),
    path("runs/", lists.runs, name="runs"),
    path("runs/new/", work.new_run, name="new-run"),
    path("runs/new/criteria/", drafts.draft_criteria, name="draft-criteria"),
    path("runs/<uuid:run_id>/", run.run_page, name="run"),
    path("runs/<uuid:run_id>/goal/", work.edit_goal, name="edit-goal"),
    path("runs/<uuid:run_id>/resubmit/", work.resubmit, name="resubmit"),
    path("runs/<uuid:run_id>/evidence/<int:evidence_id>/", run.evidence, name="evidence"),
    path("runs/<uuid:run_id>/actions/<int:number>/", run.action, name="action"),
    path("runs/<uuid:run_id>/diff/", run.diff, name="diff"),
    path("agents/", projects.switch_agents, name="switch-agents"),
    path("projects/", projects.project_list, name="projects"),
    path("projects/<str:slug>/people/", projects.people, name="people"),
    path("projects/<str:slug>/policy/", policy.policy, name="policy"),
    path("projects/<str:slug>/tools/", tools.tools_page, name="tools"),
    path("projects/<str:slug>/models/", model.model_list, name="models"),
    path("projects/<str:slug>/models/new/", model.model_form, name="add-model"),
    path("projects/<str:slug>/models/own/test/", model.try_model, name="test-own-model"),
    path("projects/<str:slug>/models/<int:endpoint_id>/", model.model_form, name="edit-model"),
    path("projects/<str:slug>/models/<int:endpoint_id>/test/", model.try_model, name="test-model"),
    path("projects/<str:slug>/remove/", projects.remove_examples, name="remove-examples"),
]
