"""A result's report, and the links and bundles that show it to a guest."""

import tempfile
import zipfile
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from apps.jobs import lifecycle
from apps.jobs.models import Job
from apps.projects import audit
from apps.projects.access import find, render, render_detail, render_list, signed_in
from apps.projects.addresses import absolute, is_local
from apps.projects.answers import made
from apps.projects.models import Project
from apps.projects.secret_links import hashed, new_secret
from apps.projects.storage import send_file
from apps.sharing.discussion import about
from apps.sharing.figures import duration_s, figures
from apps.sharing.forms import LinkForm
from apps.sharing.items import KINDS, find_result
from apps.sharing.key_frames import key_frames
from apps.sharing.models import Link
from surgvision.errors import InputError
from surgvision.options import Options


def report(request: HttpRequest, kind: str, pk: UUID) -> HttpResponse:
    result = find_result(request, kind, pk)
    context = {
        "title": result.name,
        "figures": figures(result, 0, duration_s(result)),
        "result": result,
        "key_frames": key_frames(result),
    }
    return render(request, "sharing/report.html", context)


def share(request: HttpRequest, kind: str, pk: UUID) -> HttpResponse:
    result = find_result(request, kind, pk)
    form = LinkForm(duration_s(result), request.POST or None)
    if not form.is_valid():
        context = {"project": result.project, "form": form, "result": result}
        return render(request, "sharing/share.html", context)
    token, token_hash = new_secret()
    link = Link.objects.create(
        **about(result, signed_in(request)) | {"name": form.cleaned_data["title"]},
        token_hash=token_hash,
        figures=figures(result, *form.stretch()),
        recording=result.recording,
        expires_at=timezone.now() + timedelta(days=form.cleaned_data["days"]),
    )
    audit.explain(request, f"made the link “{link}”")
    address = absolute(request, reverse("guest", args=[token]))
    page = render_detail(request, link, "link", address=address, is_local=is_local(address))
    return made(page, id=link.pk, link=address)


def links(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_list(request, find(Project, request, pk), Link.objects.select_related("author"))


def link(request: HttpRequest, pk: UUID) -> HttpResponse:
    return render_detail(request, find(Link, request, pk), "link", item=None)


def preview(request: HttpRequest, pk: UUID) -> HttpResponse:
    """With the video as soon as there is one, since this is where an owner judges it."""
    found = find(Link, request, pk)
    return HttpResponse(_guest_page(found, reverse("link-clip", args=[pk]) if found.clip else None))


@require_safe
def clip(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    if not (found := find(Link, request, pk)).clip:
        raise Http404
    audit.explain(request, _watched(found))
    return send_file(request, found.clip)


@require_POST
@transaction.atomic
def make_clip(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(Link, request, pk)
    if not found.clip_job or found.clip_job.is_stopped:
        inputs = [found, *filter(None, [found.recording])]
        name, user = f"Make the video of “{found}”", signed_in(request)
        job = lifecycle.launch("clip", name, inputs, Options(), user, queue=Job.Queue.CPU)
        Link.objects.filter(pk=pk).update(clip_job=job, shows_video=False)
    return redirect(found)


@require_POST
def show_video(request: HttpRequest, pk: UUID) -> HttpResponse:
    found, is_shown = find(Link, request, pk), "shown" in request.POST
    seen = found.project.audit.filter(object_id=pk, who=str(request.user), detail=_watched(found))
    if is_shown and not (found.clip and seen.exists()):
        raise InputError("First prepare the video, and watch it as the guest will.")
    Link.objects.filter(pk=pk, clip_job=found.clip_job).update(shows_video=is_shown)
    audit.explain(request, "included the video" if is_shown else "took the video out")
    return redirect(found)


@require_POST
def revoke(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(Link, request, pk)
    Link.objects.filter(pk=pk).update(is_revoked=True)
    return redirect(found)


def bundle(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    if not _is_shown(found := find(Link, request, pk)):
        raise InputError("This link has ended, so it gives no bundle either.")
    video = found.clip if found.shows_video else None
    with tempfile.TemporaryDirectory() as scratch:  # the open file outlives its folder
        with zipfile.ZipFile(path := Path(scratch, "bundle.zip"), "w") as archive:
            archive.writestr("index.html", _guest_page(found, video.name if video else None))
            if video:
                archive.write(video, video.name)
        return send_file(request, path, download_as="surgweb-result.zip")


@login_not_required
@require_safe
def guest(request: HttpRequest, token: str) -> HttpResponse:
    found = _opened(token)
    page = _guest_page(found, "video.mp4" if found.shows_video else None)
    return HttpResponse(page, headers={"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"})


@login_not_required
@require_safe
def guest_video(request: HttpRequest, token: str) -> HttpResponseBase:
    found = _opened(token)
    if not (found.shows_video and found.clip):
        raise Http404
    return send_file(request, found.clip)


def _opened(token: str) -> Link:
    found = Link.objects.filter(token_hash=hashed(token)).first()
    if not (found and _is_shown(found)):
        raise Http404
    audit.record("A link's guest", audit.Action.VIEWED, found, "", once=True)
    return found


def _is_shown(found: Link) -> bool:
    return (
        found.is_open and KINDS[found.item_kind]._default_manager.filter(pk=found.item_id).exists()
    )


def _guest_page(found: Link, video: str | None) -> str:
    """Rendered without the request, so that nothing of a member's session can get into it."""
    context = {"title": found.name, "figures": found.figures, "video": video}
    return render_to_string("sharing/guest.html", context)


def _watched(found: Link) -> str:
    return f"video {found.clip_job_id}"
