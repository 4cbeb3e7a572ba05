from django.urls import path

from apps.models import views

urlpatterns = [
    path("projects/<uuid:pk>/models/", views.models, name="models"),
    path("models/<uuid:pk>/", views.model, name="model"),
]
