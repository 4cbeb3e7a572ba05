from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from apps.projects import views

urlpatterns = [
    path("", views.home, name="home"),
    path("login/", LoginView.as_view(template_name="projects/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("join/<slug:token>/", views.join, name="join"),
    path("projects/", views.projects, name="projects"),
    path("projects/<uuid:pk>/members/", views.members, name="members"),
    path(
        "projects/<uuid:pk>/members/<int:member>/remove/", views.remove_member, name="remove-member"
    ),
]
