from django.urls import path

from apps.sharing import bin_views, blanking, comparison, discussion, inbox, link_views

_ITEM = "items/<slug:kind>/<uuid:pk>"

urlpatterns = [
    path("home/", inbox.inbox, name="inbox"),
    path("home/read/", inbox.read_notices, name="read-notices"),
    path(f"{_ITEM}/thumbnail.jpg", inbox.thumbnail, name="thumbnail"),
    path(f"{_ITEM}/panel/", discussion.panel, name="panel"),
    path(f"{_ITEM}/comments/", discussion.comment, name="comment"),
    path(f"{_ITEM}/tags/", discussion.set_tags, name="tags"),
    path(f"{_ITEM}/hand-over/", discussion.hand_over, name="handover"),
    path("comments/<uuid:pk>/delete/", discussion.delete_comment, name="comment-delete"),
    path("handovers/<uuid:pk>/reviewed/", discussion.reviewed, name="handover-done"),
    path(f"{_ITEM}/report/", link_views.report, name="report"),
    path(f"{_ITEM}/share/", link_views.share, name="share"),
    path("projects/<uuid:pk>/links/", link_views.links, name="links"),
    path("links/<uuid:pk>/", link_views.link, name="link"),
    path("links/<uuid:pk>/preview/", link_views.preview, name="link-preview"),
    path("links/<uuid:pk>/video.mp4", link_views.clip, name="link-clip"),
    path("links/<uuid:pk>/prepare-video/", link_views.make_clip, name="link-make-clip"),
    path("links/<uuid:pk>/show-video/", link_views.show_video, name="link-video"),
    path("links/<uuid:pk>/revoke/", link_views.revoke, name="link-revoke"),
    path("links/<uuid:pk>/bundle.zip", link_views.bundle, name="link-bundle"),
    path("shared/<slug:token>/", link_views.guest, name="guest"),
    path("shared/<slug:token>/video.mp4", link_views.guest_video, name="guest-video"),
    path(f"{_ITEM}/delete/", bin_views.delete, name="delete"),
    path("projects/<uuid:pk>/bin/", bin_views.contents, name="bin"),
    path("projects/<uuid:pk>/bin/<uuid:binned>/restore/", bin_views.restore, name="restore"),
    path("projects/<uuid:pk>/bin/empty/", bin_views.empty, name="empty-bin"),
    path("projects/<uuid:pk>/compare/", comparison.compare, name="compare"),
    path("recordings/<uuid:pk>/blanks/", blanking.blanks, name="blanks"),
    path("recordings/<uuid:pk>/blanks/suggest/", blanking.suggest, name="suggest-blanks"),
    path("blanks/<uuid:pk>/remove/", blanking.remove, name="remove-blank"),
    path("recordings/<uuid:pk>/original/<path:original>", blanking.original, name="original"),
]
