from django.urls import path

from apps.studies import views

urlpatterns = [
    path("projects/<uuid:pk>/studies/", views.studies, name="studies"),
    path("studies/<uuid:pk>/", views.study, name="study"),
    path("studies/<uuid:pk>/<str:study_file>", views.study_file, name="study-file"),
]
