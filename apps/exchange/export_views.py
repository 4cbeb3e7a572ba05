import tempfile
from pathlib import Path
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.datasets.models import Tracks
from apps.exchange.forms import ExportForm
from apps.exchange.models import Export
from apps.graphs.models import GraphModel, GraphResult
from apps.jobs.lifecycle import launch
from apps.jobs.models import Job, Output
from apps.models.models import Model
from apps.projects.access import find, render, signed_in
from apps.projects.storage import send_file
from apps.recordings.files import download_name
from surgvision.exchange.options import SUFFIXES, ExportOptions
from surgvision.formats.model_file import pack_model
from surgvision.segmentation.model import EXPORTED


def tracks(request: HttpRequest, model: type[Tracks], pk: UUID) -> HttpResponse:
    found = find(model, request, pk)
    form = ExportForm(found, request.POST or None)
    if form.is_valid():
        _launch(request, "export", found, form.options(ExportOptions))
        return redirect(request.path)
    jobs = list(Job.objects.filter(task="export", inputs__object_id=pk)[:20])
    context = {"project": found.project, "section": model._meta.app_label, "tracks": found}
    context |= {"form": form, "jobs": jobs, "is_busy": any(job.is_active for job in jobs)}
    return render(request, "exchange/export.html", context)


@require_POST
def graph_video(request: HttpRequest, pk: UUID) -> HttpResponse:
    result = find(GraphResult, request, pk)
    return redirect(_launch(request, "export-graphs", result, ExportOptions(format="video")))


def download(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    export = find(Export, request, pk)
    return send_file(request, export.path, download_as=export.name)


def model_file(request: HttpRequest, model: type[Model | GraphModel], pk: UUID) -> HttpResponseBase:
    found: Output = find(model, request, pk)
    with tempfile.TemporaryDirectory() as scratch:  # the open file outlives its folder
        pack_model(found.folder, path := Path(scratch, "model"))
        return send_file(request, path, download_as=download_name(found, SUFFIXES["model"]))


def onnx(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    found = find(Model, request, pk)
    return send_file(request, found.folder / EXPORTED, download_name(found, SUFFIXES["onnx"]))


def _launch(
    request: HttpRequest, task: str, output: Tracks | GraphResult, options: ExportOptions
) -> Job:
    inputs = [output, *([output.recording] if output.recording else [])]
    name = f"Export {output} as {options.format}"
    return launch(task, name, inputs, options, signed_in(request), queue=Job.Queue.CPU)
