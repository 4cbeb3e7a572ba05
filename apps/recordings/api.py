"""Uploading a recording: create it, send its files in pieces, then have it checked."""

from io import BytesIO
from typing import Any
from uuid import UUID

from django.urls import reverse
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.projects.access import find, signed_in
from apps.projects.models import NAME_LENGTH, Project
from apps.recordings.files import MAX_FILE_BYTES, Upload, WrongOffset, is_archive
from apps.recordings.models import Case, Recording
from surgvision.errors import InputError
from surgvision.formats.archive import confined


class NewRecording(serializers.Serializer):
    project = serializers.UUIDField()
    name = serializers.CharField(max_length=NAME_LENGTH)
    case = serializers.CharField(max_length=NAME_LENGTH, allow_blank=True, default="")


class Piece(serializers.Serializer):
    path = serializers.CharField(max_length=1000, trim_whitespace=False)
    size = serializers.IntegerField(min_value=0, max_value=MAX_FILE_BYTES)
    modified_ms = serializers.IntegerField(min_value=0, max_value=2**42)
    offset = serializers.IntegerField(min_value=0, default=0)


class _View(APIView):
    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, InputError):
            return Response({"detail": str(exc)}, status.HTTP_400_BAD_REQUEST)
        return super().handle_exception(exc)


class Recordings(_View):
    def post(self, request: Request) -> Response:
        given = _valid(NewRecording(data=request.data))
        project = find(Project, request, given["project"])
        case = Case.named(project, given["case"]) if given["case"] else None
        recording = Recording.objects.create(project=project, name=given["name"], case=case)
        return Response(
            {"id": recording.pk, "page": recording.get_absolute_url()}, status.HTTP_201_CREATED
        )


class Files(_View):
    def get(self, request: Request, pk: UUID) -> Response:
        recording, (upload, _) = find(Recording, request, pk), _piece(request)
        return Response({"received": recording.files.received(upload)})

    def put(self, request: Request, pk: UUID) -> Response:
        recording, (upload, offset) = find(Recording, request, pk), _piece(request)
        if offset + int(request.headers.get("Content-Length") or 0) > upload.size:
            raise InputError(f"More was sent than the {upload.size} bytes of {upload.path}.")
        recording.require_idle()
        if is_archive(upload.path) or confined(upload.path) == confined(
            recording.facts.get("video", "?")
        ):
            recording.require_video_unused()
        recording.mark_changed()
        try:
            return Response(
                {"received": recording.files.append(upload, offset, request.stream or BytesIO())}
            )
        except WrongOffset:
            return Response(
                {"received": recording.files.received(upload)}, status.HTTP_409_CONFLICT
            )


class Check(_View):
    def post(self, request: Request, pk: UUID) -> Response:
        recording = find(Recording, request, pk)
        recording.require_idle()
        names = recording.files.names()
        if (
            len(names) > 1
            and not recording.files.has_manifest()
            and not any(map(is_archive, names))
        ):
            return Response({"job": None, "page": reverse("describe-recording", args=[pk])})
        job = recording.start_check(signed_in(request))
        return Response({"job": job.pk, "page": recording.get_absolute_url()})


def _piece(request: Request) -> tuple[Upload, int]:
    given = _valid(Piece(data=request.query_params))
    offset = given.pop("offset")
    return Upload(**given), offset


def _valid(serializer: serializers.Serializer) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
