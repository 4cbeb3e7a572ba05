from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.jobs.views import follow
from apps.projects.access import find, render_list, signed_in
from apps.projects.models import Project
from apps.results.forms import FORMS
from apps.results.models import Result


def results(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_list(
        request,
        find(Project, request, pk),
        Result.objects.select_related("recording__case", "model"),
    )


def launch(request: HttpRequest, pk: UUID, action: str) -> HttpResponse:
    project = find(Project, request, pk)
    if action not in FORMS:
        raise Http404
    form = FORMS[action](
        project,
        request.POST if request.method == "POST" else None,
        initial=_preselected(request, project),
    )
    if form.is_valid():
        jobs = form.launch(signed_in(request))
        return follow(jobs[0]) if len(jobs[0].chain()) >= len(jobs) else redirect("jobs", pk)
    return render(
        request, "results/launch.html", {"project": project, "section": "jobs", "form": form}
    )


def _preselected(request: HttpRequest, project: Project) -> dict[str, Any]:
    """What the previous page had chosen. A recording stands for its latest labels."""
    recordings = request.GET.getlist("recordings")
    oldest_first = project.datasets.order_by("created_at").values_list("recording", "pk")
    latest = {str(recording): str(pk) for recording, pk in oldest_first}
    datasets = request.GET.getlist("datasets") or [
        latest[each] for each in recordings if each in latest
    ]
    return {"recordings": recordings, "datasets": datasets, "model": request.GET.get("model")}
