from django.urls import path

from review.views import insights

_OF_PROJECT = "projects/<str:slug>/insights/"

urlpatterns = [
    path("insights/", insights.first_page, name="insights"),
    path("runs/<uuid:run_id>/setbacks/<int:seq>/", insights.correct_cause, name="correct-cause"),
    path(_OF_PROJECT + "setbacks/", insights.setback_list, name="setbacks"),
    path(_OF_PROJECT + "outcomes/", insights.outcomes_page, name="outcomes"),
    path(_OF_PROJECT + "runs/", insights.run_list, name="insight-runs"),
    path(_OF_PROJECT + "files/<slug:table>/", insights.download, name="export-insights"),
    path(_OF_PROJECT + "causes/", insights.causes_page, name="causes"),
]
