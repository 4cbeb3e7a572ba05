"""Finding things for a request. What a user may not see does not exist for them."""

from typing import Any, TypeVar
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.projects.models import Owned, Project, User

Found = TypeVar("Found", bound=Owned | Project)
_PAGE_ROWS = 50


def find(model: type[Found], request: HttpRequest, pk: UUID | str) -> Found:
    rows: Any = model._default_manager
    return get_object_or_404(rows.visible_to(request.user), pk=pk)


def render_list(
    request: HttpRequest, project: Project, rows: QuerySet[Any], **context: Any
) -> HttpResponse:
    """One page of a project's rows, in its app's list.html."""
    app = rows.model._meta.app_label
    page = Paginator(rows.filter(project=project), _PAGE_ROWS).get_page(request.GET.get("page"))
    return render(
        request, f"{app}/list.html", {"project": project, "section": app, "page": page, **context}
    )


def render_detail(
    request: HttpRequest, row: Owned, page: str = "detail", **context: Any
) -> HttpResponse:
    app, name = row._meta.app_label, str(row._meta.model_name)
    return render(
        request,
        f"{app}/{page}.html",
        {"project": row.project, "section": app, name: row, **context},
    )


def signed_in(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user
