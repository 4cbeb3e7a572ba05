"""The record of who viewed, changed, exported and shared what."""

from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from apps.projects.access import visit_of
from apps.projects.answers import what_was_made
from apps.projects.models import NAME_LENGTH, AuditEntry, Owned, Project

Action = AuditEntry.Action
# One look at a video is hundreds of requests, and one upload thousands.
_SAME_VISIT = timedelta(minutes=10)
_SHARING = ("share", "link-video", "link-bundle", "invite", "handover")
_DETAIL = "surgweb.audit"


def record(who: str, action: Action, row: Owned | Project, detail: str, *, once: bool) -> None:
    project_id: UUID = row.project_id if isinstance(row, Owned) else row.pk
    facts = {"who": who[:NAME_LENGTH], "action": action, "object_id": row.pk, "detail": detail}
    recent = AuditEntry.objects.filter(created_at__gt=timezone.now() - _SAME_VISIT, **facts)
    if not (once and recent.exists()):
        AuditEntry.objects.create(project_id=project_id, name=row.name, **facts)


def explain(request: HttpRequest, detail: str) -> None:
    """Says more of a change than the name of its route does."""
    request.META[_DETAIL] = detail


def auditing(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Whatever `find` has found is recorded, so a new route cannot go unrecorded."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if (visit := visit_of(request)) and request.resolver_match and response.status_code < 400:
            route = str(request.resolver_match.url_name)
            if action := _action(request, response, route):
                what = "" if action == Action.VIEWED else route.removeprefix("api-")
                detail = request.META.get(_DETAIL, what.replace("-", " "))
                once = action == Action.VIEWED or request.method == "PUT"
                record(str(request.user), action, visit.row, detail, once=once)
        return response

    return middleware


def _action(request: HttpRequest, response: HttpResponse, route: str) -> Action | None:
    is_download = response.get("Content-Disposition", "").startswith("attachment")
    is_change = request.method not in ("GET", "HEAD", "OPTIONS")
    if is_change and isinstance(response, TemplateResponse) and what_was_made(response) is None:
        return None  # a form that came back with its faults
    if route in _SHARING and (is_change or is_download):
        return Action.SHARED
    return Action.EXPORTED if is_download else Action.CHANGED if is_change else Action.VIEWED
