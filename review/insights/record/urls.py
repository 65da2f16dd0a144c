from django.urls import path

from review.views import evaluator

_RECORD = "projects/<str:slug>/insights/evaluator/"
_REGRESSIONS = "projects/<str:slug>/insights/regressions/"

urlpatterns = [
    path(_RECORD, evaluator.record_page, name="evaluator-record"),
    path(_RECORD + "pairs/", evaluator.pair_list, name="evaluator-pairs"),
    path(_RECORD + "findings/", evaluator.finding_list, name="evaluator-findings"),
    path(_RECORD + "files/<slug:part>/", evaluator.download, name="export-evaluator"),
    path(_REGRESSIONS, evaluator.regression_list, name="regressions"),
    path(_REGRESSIONS + "<int:regression_id>/", evaluator.regression_page, name="regression"),
    path(_REGRESSIONS + "<int:regression_id>/cases/", evaluator.download_cases, name="export-regression"),
]
