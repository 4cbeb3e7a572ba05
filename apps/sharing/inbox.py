"""A member's home page: what awaits them, what was shared with them, and news."""

from io import BytesIO
from uuid import UUID

import numpy as np
import PIL.Image
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.graphs.models import GraphResult
from apps.projects.access import render, signed_in
from apps.projects.models import Binned, Project
from apps.results.models import Result
from apps.sharing.items import find_item, proxy_of, recording_of
from surgvision.formats.frames import size_with_area
from surgvision.graphs.sampling import proxy_frames
from surgvision.proxy import PROXY, TIMES

_LISTED, _THUMBNAIL_AREA = 24, 480 * 360


def inbox(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    handed = user.handovers.visible_to(user).exclude(item_id__in=Binned.objects.values("pk"))
    results = [
        row for model in (Result, GraphResult) for row in model.objects.visible_to(user)[:_LISTED]
    ]
    context = {
        "awaiting": handed.filter(awaits_review=True).select_related("author", "project")[:100],
        "shared": handed.filter(awaits_review=False).select_related("author", "project")[:_LISTED],
        "latest": sorted(results, key=lambda row: row.created_at, reverse=True)[: _LISTED // 2],
        "notices": user.notices.visible_to(user)[:_LISTED],
        "projects": Project.objects.visible_to(user),
    }
    return render(request, "sharing/inbox.html", context)


@require_POST
def read_notices(request: HttpRequest) -> HttpResponse:
    signed_in(request).notices.update(is_read=True)
    return redirect("inbox")


def thumbnail(request: HttpRequest, kind: str, pk: UUID) -> HttpResponse:
    """Made from the proxy each time, so that none outlives a blanking."""
    item = find_item(request, kind, pk)
    if not (proxy := proxy_of(item)):
        raise Http404
    recording, times_s = recording_of(item), np.fromfile(proxy / TIMES, "<f8")
    size = recording.facts["size"] if recording else item.report["size"]  # type: ignore[attr-defined]
    asked = request.GET.get("frame", "")
    frame = min(int(asked[:9]), len(times_s) - 1) if asked.isdecimal() else len(times_s) // 2
    small = size_with_area(size, _THUMBNAIL_AREA, 2)
    *_, image = next(proxy_frames(proxy / PROXY, times_s, frame, frame, small))
    PIL.Image.fromarray(image).save(jpeg := BytesIO(), "JPEG", quality=85)
    return HttpResponse(jpeg.getvalue(), "image/jpeg")
