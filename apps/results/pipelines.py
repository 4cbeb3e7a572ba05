"""Launching the steps of an analysis, alone or in a row."""

from collections.abc import Sequence

from django.db import transaction

from apps.datasets.models import Dataset
from apps.jobs.lifecycle import launch
from apps.jobs.models import Job
from apps.models.models import Model
from apps.projects.models import Project, User
from apps.recordings.models import Recording
from surgvision.options import LabelOptions, TrackOptions, TrainOptions

DEMO_PROJECT = "Synthetic demo"
_DEMO_LABELLING, _DEMO_TRAINING = LabelOptions(effort=0.6), TrainOptions(minutes=1)


def label(recording: Recording, options: LabelOptions, user: User | None) -> Job:
    return launch(
        Job.Task.LABEL, f"Label {recording}", [recording], options, user, _pending_check(recording)
    )


def train(datasets: Sequence[Dataset], options: TrainOptions, user: User | None) -> Job:
    return launch(Job.Task.TRAIN, "Train a model", datasets, options, user)


def track(recording: Recording, model: Model, options: TrackOptions, user: User | None) -> Job:
    options = options.model_copy(update={"masks": True})  # a result offers them for download
    return launch(Job.Task.TRACK, f"Track {recording}", [recording, model], options, user)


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


@transaction.atomic
def demo(project: Project, user: User | None) -> Job:
    recording = Recording.objects.create(project=project, name="Synthetic recording")
    first = recording.start_check(user, Job.Task.SYNTHESISE)
    analyse([recording], _DEMO_LABELLING, _DEMO_TRAINING, user)
    return first


@transaction.atomic
def ensure_demo() -> None:
    """One demo project for the installation, open to every account that exists."""
    if not Job.objects.filter(task=Job.Task.SYNTHESISE).exists():
        project = Project.objects.create(name=DEMO_PROJECT)
        project.members.set(User.objects.all())
        demo(project, None)


def _pending_check(recording: Recording) -> list[Job]:
    return [recording.check_job] if recording.check_job and recording.check_job.is_active else []
