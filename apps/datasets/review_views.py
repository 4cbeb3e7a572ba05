"""Looking into a dataset's labels: the worst first, and every stage of any one."""

import json
from uuid import UUID

from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.datasets.models import Dataset, Stages
from apps.datasets.tracks_views import viewer_of
from apps.datasets.versions import require_seen, version_of
from apps.jobs.lifecycle import launch
from apps.jobs.models import Job
from apps.projects.access import find, render_detail, signed_in
from apps.projects.storage import send_file
from surgvision.errors import InputError
from surgvision.options import POOR_QUALITY, FixOptions, StagesOptions

_PAGE_ROWS = 12


def review(request: HttpRequest, pk: UUID) -> HttpResponse:
    dataset = find(Dataset, request, pk)
    labels, frame = dataset.labels.worst_first(), asked_frame(request)
    next_up = next((each for each in labels if not each.verdict), labels[0])
    label = next((each for each in labels if each.frame == frame), next_up)
    page = request.GET.get("page") or labels.index(label) // _PAGE_ROWS + 1
    fix = _latest_job(dataset, "fix-label", label.frame)
    return render_detail(
        request,
        dataset,
        "review",
        viewer=viewer_of(dataset),
        shown=label,
        seen=version_of(dataset.labels.review_path(label.frame)),
        worst=Paginator(labels, _PAGE_ROWS).get_page(page),
        least_quality=POOR_QUALITY,
        left_out=sum(not each.is_fit(POOR_QUALITY) for each in labels),
        reviewed=sum(bool(each.verdict) for each in labels),
        job=fix if fix and fix.state != Job.State.SUCCEEDED else None,
    )


@require_POST
@transaction.atomic
def decide(request: HttpRequest, pk: UUID, frame: int) -> HttpResponse:
    dataset, user = find(Dataset, request, pk), signed_in(request)
    page, verdict = reverse("dataset-review", args=[pk]), request.POST.get("verdict")
    try:
        dataset.labels.mask_path(frame)
    except InputError:
        raise Http404 from None
    fixing = _latest_job(dataset, "fix-label", frame)
    if fixing and fixing.is_active and fixing.launched_by != user:
        raise InputError(f"{fixing.launched_by} is fixing this frame now. Look again in a moment.")
    if dataset.labels.reviews(range(frame, frame + 1)).get(frame, {}).get("by") != str(user):
        require_seen(request, dataset, dataset.labels.review_path(frame))
    if verdict in ("accepted", "rejected"):
        dataset.labels.decide(frame, "accepted" if verdict == "accepted" else "rejected", str(user))
        return redirect(page)  # on to the worst that is left
    if verdict == "undo":
        dataset.labels.decide(frame, None, str(user))
    else:
        try:
            options = FixOptions(frame=frame, clicks=json.loads(request.POST.get("clicks", "")))
        except ValueError:
            return HttpResponseBadRequest("Click on the picture first, and then press Fix.")
        name = f"Fix frame {frame} of {dataset}"
        launch("fix-label", name, [dataset], options, user, queue=Job.Queue.CPU)
    return redirect(f"{page}?frame={frame}")


def stages(request: HttpRequest, pk: UUID) -> HttpResponse:
    dataset = find(Dataset, request, pk)
    last = dataset.recording.facts["frames"] - 1
    frame = min(asked_frame(request) or 0, last)
    job = _latest_job(dataset, "stages", frame)
    if request.method != "POST":
        return render_detail(request, dataset, "stages", frame=frame, last=last, job=job)
    if not job or job.is_stopped:
        name, options = f"Stages of frame {frame} of {dataset}", StagesOptions(frame=frame)
        launch("stages", name, [dataset], options, signed_in(request), queue=Job.Queue.CPU)
    return redirect(f"{request.path}?frame={frame}")


def picture(request: HttpRequest, pk: UUID, picture: str) -> HttpResponseBase:
    return send_file(request, find(Stages, request, pk).folder / f"{picture}.jpg")


def asked_frame(request: HttpRequest) -> int | None:
    text = request.POST.get("frame") or request.GET.get("frame", "")
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _latest_job(dataset: Dataset, task: str, frame: int) -> Job | None:
    return Job.objects.filter(task=task, inputs__object_id=dataset.pk, options__frame=frame).first()
