"""The kinds of thing that can be tagged, discussed, handed over and deleted."""

from pathlib import Path
from uuid import UUID

from django.http import Http404, HttpRequest

from apps.datasets.models import Dataset
from apps.graphs.models import GraphDataset, GraphModel, GraphResult
from apps.jobs.models import Job
from apps.models.models import Model
from apps.projects.access import find
from apps.projects.models import Owned
from apps.recordings.models import Recording, Rig
from apps.results.models import Result
from apps.studies.models import Study

KINDS: dict[str, type[Owned]] = {
    str(model._meta.model_name): model
    for model in (
        Recording,
        Rig,
        Dataset,
        Model,
        Result,
        GraphDataset,
        GraphModel,
        GraphResult,
        Study,
        Job,
    )
}
Shareable = Result | GraphResult


def find_item(request: HttpRequest, kind: str, pk: UUID) -> Owned:
    if kind not in KINDS:
        raise Http404
    return find(KINDS[kind], request, pk)


def find_result(request: HttpRequest, kind: str, pk: UUID) -> Shareable:
    if not isinstance(item := find_item(request, kind, pk), Result | GraphResult):
        raise Http404
    return item


def recording_of(item: Owned) -> Recording | None:
    return item if isinstance(item, Recording) else getattr(item, "recording", None)


def proxy_of(item: Owned) -> Path | None:
    """The folder with the video that the item's page plays, if there is one now."""
    if isinstance(item, GraphResult) and not item.recording:
        return item.folder
    recording = recording_of(item)
    has_one = recording and recording.facts and recording.proxy_folder.is_dir()
    return recording.proxy_folder if recording and has_one else None
