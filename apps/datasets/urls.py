from django.urls import path

from apps.datasets import views
from apps.datasets.models import Dataset
from apps.datasets.tracks_views import tracks_urls

urlpatterns = [
    path("projects/<uuid:pk>/datasets/", views.datasets, name="datasets"),
    *tracks_urls(Dataset),
]
