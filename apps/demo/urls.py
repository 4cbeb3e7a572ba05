from django.urls import path

from apps.demo import views

urlpatterns = [
    path("projects/<uuid:pk>/demo/", views.demo, name="demo"),
]
