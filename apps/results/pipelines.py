"""Launching the steps of an analysis, alone or in a row."""

from collections.abc import Sequence

from django.db import transaction

from apps.datasets.models import Dataset
from apps.jobs.lifecycle import launch
from apps.jobs.models import Job
from apps.models.models import Model
from apps.projects.models import User
from apps.recordings.models import Recording
from surgvision.options import LabelOptions, TrackOptions, TrainOptions


def label(recording: Recording, options: LabelOptions, user: User | None) -> Job:
    return launch(
        "label", f"Label {recording}", [recording], options, user, _pending_check(recording)
    )


def train(datasets: Sequence[Dataset], options: TrainOptions, user: User | None) -> Job:
    return launch("train", "Train a model", datasets, options, user)


def track(recording: Recording, model: Model, options: TrackOptions, user: User | None) -> Job:
    options = options.model_copy(update={"masks": True})  # a result offers them for download
    return launch("track", f"Track {recording}", [recording, model], options, user)


@transaction.atomic
def analyse(
    recordings: Sequence[Recording],
    labelling: LabelOptions,
    training: TrainOptions,
    user: User | None,
) -> list[Job]:
    """Labels those with a log, trains one model on their labels, and tracks them all with it."""
    labels = [
        label(each, labelling, user) for each in recordings if each.has_log or _pending_check(each)
    ]
    trained = train([Dataset.promised_by(job) for job in labels], training, user)
    tracked = [track(each, Model.promised_by(trained), TrackOptions(), user) for each in recordings]
    return [*labels, trained, *tracked]


def _pending_check(recording: Recording) -> list[Job]:
    return [recording.check_job] if recording.check_job and recording.check_job.is_active else []
