"""The page and the files of any kind of `Tracks`."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path, reverse
from django.utils.http import content_disposition_header

from apps.datasets.models import Tracks
from apps.projects.access import find, render_detail
from apps.projects.storage import send_file
from apps.recordings.views import viewer_settings
from surgvision.formats.archive import stream_zip
from surgvision.formats.chunks import OVERLAYS
from surgvision.tracking.writer import MASKS, SERIES, TRACKS


def tracks_urls(model: type[Tracks]) -> list[URLPattern]:
    noun = model._meta.model_name
    return [
        path(f"{noun}s/<uuid:pk>/{route}", view, {"model": model}, f"{noun}{suffix}")
        for route, view, suffix in (
            ("", page, ""),
            ("overlays/<int:chunk>.json", overlays, "-overlays"),
            ("series.json", series, "-series"),
            ("tracks.csv", table, "-csv"),
            ("masks.zip", masks, "-masks"),
        )
    ]


def page(request: HttpRequest, model: type[Tracks], pk: UUID) -> HttpResponse:
    tracks = find(model, request, pk)
    first_chunk = reverse(f"{model._meta.model_name}-overlays", args=[pk, 0])
    viewer = viewer_settings(tracks.recording, first_chunk, tracks.report["tools"])
    return render_detail(request, tracks, tracks=tracks, viewer=viewer)


def overlays(request: HttpRequest, model: type[Tracks], pk: UUID, chunk: int) -> HttpResponseBase:
    return send_file(request, find(model, request, pk).folder / OVERLAYS / f"{chunk}.json")


def series(request: HttpRequest, model: type[Tracks], pk: UUID) -> HttpResponseBase:
    return send_file(request, find(model, request, pk).folder / SERIES)


def table(request: HttpRequest, model: type[Tracks], pk: UUID) -> HttpResponseBase:
    tracks = find(model, request, pk)
    return send_file(request, tracks.folder / TRACKS, download_as=_file_name(tracks, ".csv"))


def masks(request: HttpRequest, model: type[Tracks], pk: UUID) -> HttpResponseBase:
    tracks = find(model, request, pk)
    files = ((f"{MASKS}/{mask.name}", mask) for mask in sorted((tracks.folder / MASKS).iterdir()))
    disposition = content_disposition_header(True, _file_name(tracks, " masks.zip"))
    return StreamingHttpResponse(
        stream_zip(files), "application/zip", headers={"Content-Disposition": disposition}
    )


def _file_name(tracks: Tracks, ending: str) -> str:
    return " ".join(tracks.name.replace("/", "-").split()) + ending
