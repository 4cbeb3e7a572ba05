from django.urls import path

from apps.projects import member_views, views

urlpatterns = [
    path("", views.home, name="home"),
    path("join/<slug:token>/", views.join, name="join"),
    path("account/", views.tokens, name="tokens"),
    path("account/tokens/<int:token>/revoke/", views.revoke_token, name="revoke-token"),
    path("projects/", views.projects, name="projects"),
    path("projects/<uuid:pk>/members/", member_views.members, name="members"),
    path("projects/<uuid:pk>/invite/", member_views.invite_member, name="invite"),
    path("projects/<uuid:pk>/leave/", member_views.leave, name="leave"),
    path("projects/<uuid:pk>/members/<int:member>/role/", member_views.set_role, name="set-role"),
    path(
        "projects/<uuid:pk>/members/<int:member>/remove/",
        member_views.remove_member,
        name="remove-member",
    ),
    path("projects/<uuid:pk>/audit/", member_views.audit, name="audit"),
    path("projects/<uuid:pk>/audit.csv", member_views.audit_csv, name="audit-csv"),
]
