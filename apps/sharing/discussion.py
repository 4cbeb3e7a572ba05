"""The panel under each item: its tags, its comments, and handing it to a colleague."""

import re
from typing import Any
from uuid import UUID

import numpy as np
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from apps.projects.access import find, render, signed_in, visit_of
from apps.projects.answers import made
from apps.projects.audit import explain
from apps.projects.lists import attach_tags
from apps.projects.models import Notice, Owned, Role, Tag, User
from apps.sharing.forms import CommentForm, HandoverForm, TagsForm
from apps.sharing.items import Shareable, find_item, proxy_of, recording_of
from apps.sharing.models import Comment, Handover
from surgvision.errors import InputError
from surgvision.proxy import TIMES


def panel(request: HttpRequest, kind: str, pk: UUID) -> HttpResponse:
    item = find_item(request, kind, pk)
    attach_tags([item])
    threads = Comment.objects.filter(item_id=pk, reply_to=None).select_related("author")
    context = {
        "row": item,
        "threads": threads.prefetch_related("replies__author"),
        "colleagues": item.project.members.exclude(pk=signed_in(request).pk),
        "is_result": isinstance(item, Shareable),
        "recording": recording_of(item),
        "asked": Handover.objects.filter(item_id=pk, awaits_review=True).select_related("to"),
    }
    return render(request, "sharing/panel.html", context)


@require_POST
@transaction.atomic
def comment(request: HttpRequest, kind: str, pk: UUID) -> HttpResponse:
    item, author = find_item(request, kind, pk), signed_in(request)
    given = _valid(CommentForm(request.POST))
    threads = Comment.objects.filter(item_id=pk, reply_to=None)
    thread = given["reply_to"] and get_object_or_404(threads, pk=given["reply_to"])
    pin = {} if thread else _pin(item, given["frame"], given["until_frame"])
    saved = Comment.objects.create(
        **about(item, author), text=given["text"], reply_to=thread, **pin
    )
    for member in item.project.members.exclude(pk=author.pk):
        is_named = re.search(rf"@{re.escape(member.username)}(?!\w|[@.+-]\w)", saved.text, re.I)
        if is_named or (thread and thread.author == member):
            did = "named you in a comment" if is_named else "answered your comment"
            Notice.send(member, item, f"{author} {did} on {item}.", saved.get_absolute_url())
    return made(redirect(saved), id=saved.pk)


@require_POST
def delete_comment(request: HttpRequest, pk: UUID) -> HttpResponse:
    found, visit = find(Comment, request, pk), visit_of(request)
    if found.author != request.user and not (visit and visit.role == Role.OWNER):
        raise PermissionDenied("Only its author, or an owner, can delete a comment.")
    if found.replies.exists():
        Comment.objects.filter(pk=pk).update(text="")
    else:
        Comment.objects.filter(pk=pk).delete()
    return redirect(found.item_page)


@require_POST
@transaction.atomic
def set_tags(request: HttpRequest, kind: str, pk: UUID) -> HttpResponse:
    item = find_item(request, kind, pk)
    names = _valid(TagsForm(request.POST))["tags"]
    Tag.objects.filter(object_id=pk).delete()
    Tag.objects.bulk_create(Tag(project=item.project, object_id=pk, name=name) for name in names)
    return redirect(item)


@require_POST
@transaction.atomic
def hand_over(request: HttpRequest, kind: str, pk: UUID) -> HttpResponse:
    item, author = find_item(request, kind, pk), signed_in(request)
    given = _valid(HandoverForm(item.project, request.POST))
    Handover.objects.filter(item_id=pk, to=given["to"]).delete()
    handover = Handover.objects.create(**about(item, author), **given)
    did = "asks you to review" if handover.awaits_review else "shared with you"
    Notice.send(handover.to, item, f"{author} {did} {item}.")
    explain(request, f"with {handover.to}")
    return made(redirect(item), id=handover.pk)


@require_POST
def reviewed(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = find(Handover, request, pk)
    if found.to != request.user:
        raise PermissionDenied(f"This awaits {found.to}'s review.")
    if Handover.objects.filter(pk=pk, awaits_review=True).update(awaits_review=False):
        Notice.send(found.author, found, f"{found.to} has reviewed {found}.")
    return redirect("inbox")


def about(item: Owned, author: User) -> dict[str, Any]:
    place = {"project": item.project, "item_kind": item.kind, "item_id": item.pk}
    return place | {"name": item.name, "author": author}


def _pin(item: Owned, frame: int | None, until: int | None) -> dict[str, Any]:
    if frame is None:
        return {}
    proxy = proxy_of(item)
    times_s = np.fromfile(proxy / TIMES, "<f8") if proxy else np.empty(0)
    first, last = sorted([frame, frame if until is None else until])
    if last >= len(times_s):
        raise InputError(f"The video has no frame {last}.")
    return {
        "frame": first,
        "time_s": times_s[first],
        "until_s": times_s[last] if last > first else None,
    }


def _valid(form: Any) -> dict[str, Any]:
    for name, errors in form.errors.items():
        raise InputError(f"{name.replace('_', ' ').capitalize()}: {errors[0]}")
    return dict(form.cleaned_data)
