from uuid import UUID

from django.db.models import Count, F, OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from apps.jobs.models import Job
from apps.projects.access import find, render, signed_in
from apps.projects.audit import explain
from apps.projects.lists import listing
from apps.projects.models import Binned, Project
from apps.sharing import bin
from apps.sharing.items import find_item


def delete(request: HttpRequest, kind: str, pk: UUID) -> HttpResponse:
    if isinstance(item := find_item(request, kind, pk), Job):
        raise Http404  # a job goes with what it made
    if request.method == "POST":
        bin.put_in(item, signed_in(request))
        return redirect("bin", item.project_id)
    hidden = set(item.project.binned.values_list("pk", flat=True))
    dependents = [row for row in bin.with_dependents(item)[1:] if row.pk not in hidden]
    context = {"project": item.project, "row": item, "dependents": dependents}
    return render(request, "sharing/delete.html", context)


def contents(request: HttpRequest, pk: UUID) -> HttpResponse:
    project = find(Project, request, pk)
    together = Binned.objects.filter(with_id=OuterRef("pk")).order_by().values("with_id")
    entries = project.binned.filter(pk=F("with_id")).select_related("deleted_by")
    counted = entries.annotate(others=Subquery(together.annotate(n=Count("pk") - 1).values("n")))
    context = {"project": project, "section": "members"} | listing(request, project, counted)
    return render(request, "sharing/bin.html", context)


@require_POST
def restore(request: HttpRequest, pk: UUID, binned: UUID) -> HttpResponse:
    entry = get_object_or_404(find(Project, request, pk).binned, pk=binned, with_id=binned)
    bin.restore(entry)
    explain(request, f"restored {entry}")
    return redirect("bin", pk)


@require_POST
def empty(request: HttpRequest, pk: UUID) -> HttpResponse:
    bin.empty(find(Project, request, pk))
    return redirect("bin", pk)
