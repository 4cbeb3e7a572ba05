"""Labelling, training and tracking."""

from pathlib import Path
from typing import Any

from apps.datasets.models import Dataset
from apps.jobs.lifecycle import Publish
from apps.jobs.models import Job
from apps.models.models import Model
from apps.recordings.models import Recording
from apps.results.models import Result
from surgvision.errors import InputError
from surgvision.options import LabelOptions, TrackOptions, TrainOptions
from surgvision.progress import Progress
from workers.steps.recordings import checked_recording


def label(job: Job, progress: Progress) -> Publish:
    recording = checked_recording(job)
    progress.advance("Loading the networks", 0)
    from surgvision.labelling.label import label

    options = LabelOptions(**job.options)
    report = label(
        recording.files.folder,
        job.attempt_folder,
        options,
        progress.within(0, 0.98),
        case=str(recording.case),
    )
    scores = _scores(job.attempt_folder, recording, progress)
    return lambda: Dataset.publish(
        job, f"Labels of {recording}", recording=recording, report=report, scores=scores
    )


def train(job: Job, progress: Progress) -> Publish:
    datasets = list(job.inputs_of(Dataset).select_related("recording__case"))
    progress.advance("Loading the network", 0)
    from surgvision.segmentation.train import train

    folders = [dataset.folder for dataset in datasets]
    card = train(
        folders,
        job.attempt_folder,
        TrainOptions(**job.options),
        progress,
        job.folder / "checkpoint",
    )

    def publish() -> None:
        more = f" and {len(datasets) - 1} more" if len(datasets) > 1 else ""
        model = Model.publish(job, f"Model from {datasets[0].recording}{more}", card=card)
        model.datasets.set(datasets)
        model.cases.set({dataset.recording.case for dataset in datasets if dataset.recording.case})

    return publish


def track(job: Job, progress: Progress) -> Publish:
    recording, model = checked_recording(job), job.inputs_of(Model).get()
    progress.advance("Loading the model", 0)
    from surgvision.tracking.track import track

    options = TrackOptions(**job.options)
    report = track(
        recording.files.folder,
        model.folder,
        job.attempt_folder,
        options,
        progress.within(0, 0.98),
        case=str(recording.case),
    )
    scores = _scores(job.attempt_folder, recording, progress)
    return lambda: Result.publish(
        job,
        f"Tracks of {recording}",
        recording=recording,
        model=model,
        report=report,
        scores=scores,
    )


def _scores(output: Path, recording: Recording, progress: Progress) -> dict[str, Any]:
    from surgvision.evaluation.masks import evaluate

    if not recording.files.reference.is_dir():
        return {}
    try:
        return evaluate(output, recording.files.reference, progress.within(0.98, 1))
    except InputError as error:  # the masks are good without a score
        return {"problem": str(error).replace(f"{recording.files.folder}/", "")}


STEPS = {"label": label, "train": train, "track": track}
