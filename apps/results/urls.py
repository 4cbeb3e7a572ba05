from django.urls import path

from apps.datasets.tracks_views import tracks_urls
from apps.results import views
from apps.results.models import Result

urlpatterns = [
    path("projects/<uuid:pk>/results/", views.results, name="results"),
    path("projects/<uuid:pk>/launch/<slug:action>/", views.launch, name="launch"),
    path("projects/<uuid:pk>/results/motion/", views.motion, name="compare-motion"),
    *tracks_urls(Result),
]
