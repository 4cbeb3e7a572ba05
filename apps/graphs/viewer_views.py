"""The clinician's page, for a result or for the marks alone, and what it fetches."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.gzip import gzip_page
from django_htmx.http import HttpResponseClientRefresh

from apps.graphs.models import GraphResult, Marking
from apps.graphs.reading import Reading
from apps.jobs.models import Job
from apps.projects.access import find, render_detail
from apps.projects.storage import send_file
from apps.recordings.views import viewer_settings
from surgvision.graphs.scenes import vocabulary_from
from surgvision.graphs.words import spoken
from surgvision.proxy import PROXY, TIMES


def result(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(GraphResult, request, pk)
    beside = _beside(request, found)
    if found.recording:
        viewer = viewer_settings(found.recording, None, [])
    else:
        video, times = (reverse("graphresult-video", args=[pk, name]) for name in (PROXY, TIMES))
        viewer = {"video": video, "times": times, "size": found.report["size"], "tools": []}
    marking = None if beside else found.marking
    words = found.marking.dataset.words if found.marking else found.model.card["vocabulary"]
    graph = _settings(words, marking) | {"result": pk}
    context = {"result": found, "marking": marking, "beside": beside, "peers": found.peers()}
    return render_detail(request, found, "result", viewer=viewer, graph=graph, **context)


def marking(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(Marking, request, pk)
    jobs = Job.objects.filter(inputs__object_id=pk)
    preparing = jobs.filter(state__in=Job.ACTIVE).last()
    if "waiting" in request.GET and not preparing:
        return HttpResponseClientRefresh()
    context = {
        "viewer": viewer_settings(found.recording, None, []),
        "graph": _settings(found.dataset.words, found),
        "preparing": preparing,
        "latest_job": jobs.first(),
    }
    return render_detail(request, found, "marking", **context)


@gzip_page
def result_reading(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(GraphResult, request, pk)
    if not (beside := _beside(request, found)):
        return _answer(_latest_edit(found.marking), [Reading.with_corrections(found)], found)
    own = Reading.of_prediction(found)
    if isinstance(beside, GraphResult):
        other = Reading.of_prediction(beside)
    else:
        other = replace(own, moments=found.truth(), reliability=None)
    return _answer(0, [own, other], found)


@gzip_page
def marking_reading(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(Marking, request, pk)
    return _answer(_latest_edit(found), [Reading.of_marks(found)], None)


def result_video(request: HttpRequest, pk: UUID, name: str) -> HttpResponseBase:
    if name not in (PROXY, TIMES):
        raise Http404
    return send_file(request, find(GraphResult, request, pk).folder / name)


def outlines(request: HttpRequest, pk: UUID, chunk: int) -> HttpResponseBase:
    if not (job := find(Marking, request, pk).picks_job):
        raise Http404
    return send_file(request, job.attempt_folder / f"{chunk}.json")


def _beside(request: HttpRequest, found: GraphResult) -> GraphResult | str | None:
    if not (name := request.GET.get("beside")) or name == "truth":
        return name
    if not (peer := next((each for each in found.peers() if str(each.pk) == name), None)):
        raise Http404
    return peer


def _settings(words: dict[str, Any], marking: Marking | None) -> dict[str, Any]:
    vocabulary = vocabulary_from(words)
    names = (*vocabulary.tools, *vocabulary.tissues, *vocabulary.interactions)
    editing = marking and {
        "edits": reverse("api-edits", args=[marking.pk]),
        "outlines": reverse("marking-outlines", args=[marking.pk, 0]).removesuffix("0.json"),
        "picks": marking.picked_frames(),
    }
    return {"words": words, "spoken": [(name, spoken(name)) for name in names], "editing": editing}


def _latest_edit(marking: Marking | None) -> int:
    """Asked before the marks are read, so that an edit in between counts as unseen."""
    return latest.pk if marking and (latest := marking.edits.last()) else 0


def _answer(latest_edit: int, readings: list[Reading], found: GraphResult | None) -> HttpResponse:
    differences = readings[0].differences(readings[1]) if len(readings) > 1 else None
    context = {"readings": readings, "differences": differences, "result": found}
    return JsonResponse(
        {
            "readings": [each.for_viewer() for each in readings],
            "differences": differences["spans"] if differences else [],
            "summary": render_to_string("graphs/summary.html", context),
            "latest_edit": latest_edit,
        }
    )
