"""Searching, filtering and paging, for every list."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from apps.projects.models import Project, Tag

_PAGE_ROWS, _MOST_TAGS = 50, 200
AGES = {"1": "Last day", "7": "Last week", "31": "Last month", "366": "Last year"}


def narrowed(rows: QuerySet[Any], asked: Mapping[str, Any]) -> QuerySet[Any]:
    """By `q`, words that the name or the case must hold; by `tag`, `days` and `state`."""
    fields = {field.name for field in rows.model._meta.fields}
    searched = ["name"] + [
        path
        for first, path in (("case", "case__name"), ("recording", "recording__case__name"))
        if first in fields
    ]
    for word in asked.get("q", "").replace("\0", "").split()[:10]:
        rows = rows.filter(Q(*((f"{path}__icontains", word) for path in searched), _connector=Q.OR))
    if tag := asked.get("tag", "").replace("\0", ""):
        rows = rows.filter(pk__in=Tag.objects.filter(name=tag).values("object_id"))
    if asked.get("days") in AGES:
        rows = rows.filter(created_at__gt=timezone.now() - timedelta(days=int(asked["days"])))
    if asked.get("state") in dict(_states(rows)):
        rows = rows.filter(state=asked["state"])
    return rows


def listing(request: HttpRequest, project: Project, rows: QuerySet[Any]) -> dict[str, Any]:
    page = Paginator(narrowed(rows, request.GET), _PAGE_ROWS).get_page(request.GET.get("page"))
    attach_tags(list(page))
    choices = {
        "tags": project.tags.values_list("name", flat=True).distinct()[:_MOST_TAGS],
        "ages": AGES.items(),
        "states": _states(rows),
        "is_on": any(request.GET.get(name) for name in ("q", "tag", "days", "state")),
    }
    return {"page": page, "filters": choices}


def attach_tags(rows: list[Any]) -> None:
    """Gives each row its `tags`, with one query."""
    tags = defaultdict(list)
    for tag in Tag.objects.filter(object_id__in=[row.pk for row in rows]):
        tags[tag.object_id].append(tag.name)
    for row in rows:
        row.tags = tags[row.pk]


def _states(rows: QuerySet[Any]) -> list[tuple[str, str]]:
    return list(rows.model.State.choices) if hasattr(rows.model, "State") else []
