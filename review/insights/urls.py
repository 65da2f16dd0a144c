from django.urls import path

from review.views import insights

_OF_PROJECT = "projects/<str:slug>/insights/"

urlpatterns = [
    path("insights/", insights.first_page, name="insights"),
    path(_OF_PROJECT + "causes/", insights.causes_page, name="causes"),
]
