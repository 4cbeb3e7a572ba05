"""The pages that lead to a timeline: datasets, models, and the forms that launch jobs."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.graphs import forms
from apps.graphs.models import GraphDataset, GraphModel, GraphResult
from apps.jobs.models import Job
from apps.jobs.views import follow
from apps.projects.access import find, render, render_detail, render_list, signed_in
from apps.projects.models import Project

_LISTED = 30


def interactions(request: HttpRequest, pk: UUID) -> HttpResponse:
    project = find(Project, request, pk)
    return render_list(
        request,
        project,
        GraphResult.objects.select_related("model", "recording__case", "dataset"),
        datasets=project.graphdatasets.select_related("import_job")[:_LISTED],
        models=project.graphmodels.all()[:_LISTED],
    )


def import_dataset(request: HttpRequest, pk: UUID) -> HttpResponse:
    context = {"project": find(Project, request, pk), "section": "graphs"}
    return render(request, "graphs/import.html", context)


def new_dataset(request: HttpRequest, pk: UUID) -> HttpResponse:
    project = find(Project, request, pk)
    form = forms.NewDatasetForm(request.POST or None, label_suffix="")
    if form.is_valid():
        return redirect(form.create(project))
    return render(
        request, "graphs/new_dataset.html", {"project": project, "section": "graphs", "form": form}
    )


def dataset(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(GraphDataset, request, pk)
    if "waiting" in request.GET and not (found.import_job and found.import_job.is_active):
        return HttpResponseClientRefresh()
    if not found.words:
        return render_detail(request, found, "importing", dataset=found)
    form = forms.MoreWordsForm(request.POST or None, label_suffix="")
    if form.is_valid():
        found.add_words(form.added_to(found.vocabulary))
        return redirect(found)
    markings = found.markings.select_related("recording__case")
    return render_detail(request, found, "dataset", dataset=found, markings=markings, form=form)


@require_POST
def accept_import(request: HttpRequest, pk: UUID) -> HttpResponse:
    """Goes on without the broken files."""
    found = find(GraphDataset, request, pk)
    if found.imported and not found.words:
        found.words = found.imported["vocabulary"]
        found.save(update_fields=["words"])
    return redirect(found)


def model(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(GraphModel, request, pk)
    return render_detail(request, found, "model", model=found)


def launch_on_dataset(request: HttpRequest, pk: UUID, graph_action: str) -> HttpResponse:
    found = find(GraphDataset, request, pk)
    if graph_action not in forms.DATASET_FORMS or not found.words:
        raise Http404
    form = forms.DATASET_FORMS[graph_action](
        found, request.POST or None, initial=request.GET.dict()
    )
    if form.is_valid():
        return _watch(form.launch(signed_in(request)))
    return render_detail(request, found, "launch", form=form, dataset=found)


def find_interactions(request: HttpRequest, pk: UUID) -> HttpResponse:
    project = find(Project, request, pk)
    initial = {"recordings": request.GET.getlist("recordings"), "model": request.GET.get("model")}
    form = forms.GraphForm(project, request.POST or None, initial=initial)
    if form.is_valid():
        return _watch(form.launch(signed_in(request)))
    return _launch_page(request, project, form)


def start_marking(request: HttpRequest, pk: UUID) -> HttpResponse:
    project = find(Project, request, pk)
    form = forms.MarkForm(project, request.POST or None, initial=request.GET.dict())
    if form.is_valid():
        return redirect(form.start(signed_in(request)))
    return _launch_page(request, project, form)


def _launch_page(request: HttpRequest, project: Project, form: object) -> HttpResponse:
    return render(
        request, "graphs/launch.html", {"project": project, "section": "graphs", "form": form}
    )


def _watch(jobs: list[Job]) -> HttpResponse:
    return follow(jobs[0]) if len(jobs) == 1 else redirect("jobs", jobs[0].project_id)
