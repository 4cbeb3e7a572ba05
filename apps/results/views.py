import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from uuid import UUID

from django.forms import ModelMultipleChoiceField, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from apps.jobs.views import follow
from apps.projects.access import find, render, render_list, signed_in
from apps.projects.models import Project
from apps.results.forms import FORMS
from apps.results.models import Result
from surgvision.errors import InputError
from surgvision.evaluation.motion import motion_tables
from surgvision.evaluation.tables import Table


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


def motion(request: HttpRequest, pk: UUID) -> HttpResponse:
    project = find(Project, request, pk)
    chosen = ModelMultipleChoiceField(project.results.select_related("recording", "model"))
    results, tables, problem = list[Result](), list[Table](), ""
    try:
        results += chosen.clean(request.GET.getlist("results"))
        tables += motion_tables([(_name_among(each, results), each.report) for each in results])
    except ValidationError:
        problem = "Tick the results to compare in the list of results."
    except InputError as error:
        problem = str(error)
    for table in tables:
        if (name := request.GET.get("download")) in (f"{table.name}.csv", f"{table.name}.tex"):
            return _download(table, str(name))
    context = {"results": results, "tables": tables, "problem": problem}
    return render(
        request, "results/motion.html", {"project": project, "section": "results"} | context
    )


def _name_among(result: Result, results: Iterable[Result]) -> str:
    namesakes = sum(each.recording.name == result.recording.name for each in results)
    return result.recording.name + (f" ({result.created_at:%-d %b %H:%M} UTC)" * (namesakes > 1))


def _download(table: Table, name: str) -> HttpResponse:
    with tempfile.TemporaryDirectory() as scratch:
        table.write(Path(scratch))
        content = Path(scratch, name).read_bytes()
    disposition = content_disposition_header(True, name)
    return HttpResponse(
        content, "text/plain; charset=utf-8", headers={"Content-Disposition": disposition}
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
