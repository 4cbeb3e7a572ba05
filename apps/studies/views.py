from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from apps.projects.access import find, render_detail, render_list
from apps.projects.models import Project
from apps.projects.storage import send_file
from apps.studies.models import Study


def studies(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_list(request, find(Project, request, pk), Study.objects.select_related("job"))


def study(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(Study, request, pk)
    runs = dict(enumerate(found.runs_with_classes()))
    chosen = {str(number): run for number, run in runs.items()}.get(request.GET.get("run", ""))
    return render_detail(request, found, runs=runs, chosen=chosen)


def study_file(request: HttpRequest, pk: UUID, study_file: str) -> HttpResponseBase:
    found = find(Study, request, pk)
    if study_file not in found.files():
        raise Http404
    return send_file(request, found.folder / study_file, download_as=study_file)
