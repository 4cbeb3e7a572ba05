"""Making a reference. These pages never show what a model found, so that it cannot sway anyone."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from pydantic import TypeAdapter

from apps.datasets.models import Reference
from apps.datasets.review_views import asked_frame
from apps.datasets.tracks_views import zip_download
from apps.datasets.versions import require_seen, version_of
from apps.jobs.lifecycle import launch
from apps.jobs.models import Job
from apps.jobs.views import follow
from apps.projects.access import find, render_detail, signed_in
from apps.projects.storage import send_file
from apps.recordings.models import Recording
from surgvision.errors import InputError
from surgvision.evaluation.outlines import Outline, mask_of, outlines_of
from surgvision.evaluation.reference import IMAGES, VIA, store_annotations, store_mask, write_via
from surgvision.formats.images import read_mask
from surgvision.options import Options, SampleOptions

_OUTLINES = TypeAdapter(list[Outline])
_LARGEST_IMPORT = 100 * 2**20


@require_POST
def sample(request: HttpRequest, pk: UUID) -> HttpResponse:
    recording = find(Recording, request, pk)
    try:  # another seed each time, or a second sample would repeat the first
        chosen = {"frames": request.POST.get("frames"), "seed": recording.references.count()}
        options = SampleOptions.model_validate(chosen)
    except ValueError:
        return HttpResponseBadRequest("Ask for between 1 and 1000 frames.")
    name = f"Draw frames of {recording}"
    return follow(
        launch("sample", name, [recording], options, signed_in(request), queue=Job.Queue.CPU)
    )


def reference(request: HttpRequest, pk: UUID, problem: str = "") -> HttpResponse:
    found = find(Reference, request, pk)
    frames, marked = found.report["frames"], found.marked()
    left = [frame for frame in frames if frame not in marked]
    frame = asked if (asked := asked_frame(request)) in frames else (left or frames)[0]
    outlines = outlines_of(read_mask(found.mask_path(frame))) if frame in marked else []
    drawing = {"size": found.report["size"], "outlines": _OUTLINES.dump_python(outlines)}
    scoring = found.recording.jobs().filter(task="score").first()
    return render_detail(
        request,
        found,
        "reference",
        frame=frame,
        marked=marked,
        seen=version_of(found.mask_path(frame or 0)),
        left=left,
        drawing=drawing,
        job=scoring,
        problem=problem,
    )


def image(request: HttpRequest, pk: UUID, still: int) -> HttpResponseBase:
    return send_file(request, find(Reference, request, pk).folder / IMAGES / f"{still:06d}.png")


@require_POST
@transaction.atomic
def save(request: HttpRequest, pk: UUID, frame: int) -> HttpResponse:
    found = find(Reference, request, pk)
    if frame not in found.report["frames"]:
        raise Http404
    try:
        outlines = _OUTLINES.validate_json(request.POST.get("outlines", ""))
    except ValueError:
        return HttpResponseBadRequest("These are not outlines. Go back, and draw them again.")
    require_seen(request, found, found.mask_path(frame))
    store_mask(found.mask_path(frame), mask_of(outlines, found.report["size"]))
    if set(found.marked()) >= set(found.report["frames"]):
        _score(request, found)
    return redirect(found)


def export(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    found = find(Reference, request, pk)

    def files() -> Iterator[tuple[str, Path]]:
        with tempfile.TemporaryDirectory() as scratch:
            via = Path(scratch, VIA)
            write_via(via, found.report["frames"], found.outlines, found.tool_names())
            yield VIA, via
        yield from ((f"{IMAGES}/{path.name}", path) for path in (found.folder / IMAGES).iterdir())

    return zip_download(found, ".zip", files())


@require_POST
def take_in(request: HttpRequest, pk: UUID) -> HttpResponse:
    found, upload = find(Reference, request, pk), request.FILES.get("annotations")
    if not isinstance(upload, UploadedFile) or (upload.size or 0) > _LARGEST_IMPORT:
        return reference(request, pk, "Choose VIA's export, as JSON or CSV, of at most 100 MB.")
    with tempfile.TemporaryDirectory() as scratch:
        with (path := Path(scratch, str(upload.name)[-60:])).open("wb") as file:
            file.writelines(upload.chunks())
        count, size = found.recording.facts["frames"], tuple(found.report["size"])
        try:
            store_annotations(path, found.outlines, count, size, found.tool_names())
        except InputError as error:
            return reference(request, pk, str(error))
    _score(request, found)
    return redirect(found)


@require_POST
def score(request: HttpRequest, pk: UUID) -> HttpResponse:
    _score(request, found := find(Reference, request, pk))
    return redirect(found)


def _score(request: HttpRequest, found: Reference) -> None:
    recording = found.recording
    if not recording.jobs().filter(task="score", state=Job.State.WAITING).exists():
        name = f"Score against {found}"
        launch("score", name, [recording], Options(), signed_in(request), queue=Job.Queue.CPU)
