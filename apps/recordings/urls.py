from django.urls import path

from apps.recordings import api, views

urlpatterns = [
    path("projects/<uuid:pk>/", views.recordings, name="recordings"),
    path("projects/<uuid:pk>/upload/", views.upload, name="upload"),
    path("recordings/<uuid:pk>/", views.recording, name="recording"),
    path("recordings/<uuid:pk>/check/", views.check_progress, name="recording-check"),
    path("recordings/<uuid:pk>/describe/", views.describe, name="describe-recording"),
    path("recordings/<uuid:pk>/proxy/<str:name>", views.proxy, name="recording-proxy"),
    path(
        "recordings/<uuid:pk>/overlays/<int:chunk>.json", views.overlays, name="recording-overlays"
    ),
    path("api/v1/recordings/", api.Recordings.as_view(), name="api-recordings"),
    path("api/v1/recordings/<uuid:pk>/files/", api.Files.as_view(), name="api-files"),
    path("api/v1/recordings/<uuid:pk>/check/", api.Check.as_view(), name="api-check"),
]
