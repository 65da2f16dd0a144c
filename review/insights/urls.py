from django.urls import path

from review.views import autonomy, insights

_OF_PROJECT = "projects/<str:slug>/insights/"

urlpatterns = [
    path("insights/", insights.first_page, name="insights"),
    path(_OF_PROJECT + "causes/", insights.causes_page, name="causes"),
    path(_OF_PROJECT + "autonomy/", autonomy.autonomy_page, name="autonomy"),
    path(_OF_PROJECT + "autonomy/audits.csv", autonomy.audits_csv, name="autonomy-csv"),
]
