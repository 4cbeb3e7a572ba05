"""Uploading a dataset as a recording is uploaded, and saving marks."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from pydantic import ValidationError
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.graphs import editing, pipelines
from apps.graphs.models import GraphDataset, Marking
from apps.graphs.reading import Reading
from apps.projects.access import find, signed_in
from apps.projects.models import NAME_LENGTH, Project
from apps.recordings.api import Checking, Created, PiecesView, valid
from apps.recordings.files import Upload
from surgvision.errors import InputError


class NewDataset(serializers.Serializer):
    project = serializers.UUIDField()
    name = serializers.CharField(max_length=NAME_LENGTH)


class Saved(serializers.Serializer):
    id = serializers.IntegerField()
    frames = serializers.IntegerField(required=False)
    until_s = serializers.FloatField(required=False)


@extend_schema(request=NewDataset, responses={201: Created})
def create_dataset(_: APIView, request: Request) -> Response:
    given = valid(NewDataset(data=request.data))
    dataset = find(Project, request, given["project"]).graphdatasets.create(name=given["name"])
    answer = {"id": dataset.pk, "page": dataset.get_absolute_url()}
    return Response(answer, status.HTTP_201_CREATED)


class Files(PiecesView):
    def holder(self, request: Request, pk: UUID) -> GraphDataset:
        return find(GraphDataset, request, pk)

    def prepare(self, holder: GraphDataset, upload: Upload) -> None:
        _require_open(holder)
        if holder.import_job:
            GraphDataset.objects.filter(pk=holder.pk).update(import_job=None, imported={})


class Check(APIView):
    @extend_schema(request=None, responses=Checking)
    def post(self, request: Request, pk: UUID) -> Response:
        _require_open(dataset := find(GraphDataset, request, pk))
        job = pipelines.start_import(dataset, signed_in(request))
        return Response({"job": job.pk, "page": dataset.get_absolute_url()})


class Edits(APIView):
    @extend_schema(request=editing.Change, responses={201: Saved})
    def post(self, request: Request, pk: UUID) -> Response:
        marking = find(Marking, request, pk)
        try:
            change = editing.Change.model_validate(request.data)
        except ValidationError as error:
            finding = error.errors()[0]
            raise InputError(f"{'.'.join(map(str, finding['loc']))}: {finding['msg']}.") from None
        if change.result:
            shown = Reading.with_corrections(get_object_or_404(marking.results, pk=change.result))
        else:
            shown = Reading.of_marks(marking)
        try:
            edit = editing.save(marking, change, shown, signed_in(request))
        except editing.Overtaken as error:
            return Response({"detail": str(error)}, status.HTTP_409_CONFLICT)
        answer = {"id": edit.pk, "frames": len(edit.moments), "until_s": edit.moments[-1]["time_s"]}
        return Response(answer, status.HTTP_201_CREATED)

    @extend_schema(summary="Undo one's last edit", responses={200: Saved})
    def delete(self, request: Request, pk: UUID) -> Response:
        return Response({"id": editing.undo(find(Marking, request, pk), signed_in(request)).pk})


def _require_open(dataset: GraphDataset) -> None:
    if dataset.words:
        raise InputError(f"{dataset} is in use, so its files stay as they are. Import a new one.")
    if dataset.import_job and dataset.import_job.is_active:
        raise InputError(f"{dataset} is being read. Wait for that to end, or cancel it.")
