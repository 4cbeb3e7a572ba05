"""What each kind of job does: one call into the library, and the rows that publish its output.

A step returns a function that writes those rows. It runs only if the attempt still holds the job.
The library is imported inside each step, so that a job loads only what it uses.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from apps.datasets.models import Dataset
from apps.jobs.lifecycle import Publish
from apps.jobs.models import Job
from apps.models.models import Model
from apps.recordings.models import Case, Recording
from apps.results.models import Result
from surgvision.errors import InputError
from surgvision.options import LabelOptions, TrackOptions, TrainOptions
from surgvision.progress import Progress


def check(job: Job, progress: Progress) -> Publish:
    from surgvision.preview import make_proxy, preview
    from surgvision.recording import open_recording

    recording = job.inputs_of(Recording).get()
    progress.advance("Reading the files", 0)
    recording.files.unpack_archives()
    recording.require_same_video(recording.files.require_manifest().video)
    opened = open_recording(recording.files.folder)
    proxy = recording.files.proxy_folder(opened.manifest.video)
    if not proxy.exists():
        make_proxy(opened.video, proxy, progress.within(0, 0.8))
    facts = preview(opened, proxy, job.attempt_folder, progress.within(0.8, 1))

    def publish() -> None:
        case = recording.case or Case.named(
            recording.project, opened.manifest.case or recording.name
        )
        Recording.objects.filter(pk=recording.pk).update(facts=facts, case=case)

    return publish


def synthesise(job: Job, progress: Progress) -> Publish:
    from surgvision.synthetic.recording import make_recording

    folder = job.inputs_of(Recording).get().files.folder
    shutil.rmtree(folder, ignore_errors=True)
    make_recording(folder, progress=progress.within(0, 0.8))
    return check(job, progress.within(0.8, 1))


def label(job: Job, progress: Progress) -> Publish:
    recording = _checked_recording(job)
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
    recording, model = _checked_recording(job), job.inputs_of(Model).get()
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


def _checked_recording(job: Job) -> Recording:
    """A retried job may find other files than it was launched on."""
    recording = job.inputs_of(Recording).get()
    if not recording.is_ready:
        raise InputError(
            f"The files of {recording} have changed. Check them on its page, then retry."
        )
    return recording


def _scores(output: Path, recording: Recording, progress: Progress) -> dict[str, Any]:
    from surgvision.evaluation.masks import evaluate

    if not recording.files.reference.is_dir():
        return {}
    try:
        return evaluate(output, recording.files.reference, progress.within(0.98, 1))
    except InputError as error:  # the masks are good without a score
        return {"problem": str(error).replace(f"{recording.files.folder}/", "")}


STEPS: dict[str, Callable[[Job, Progress], Publish]] = {
    Job.Task.CHECK: check,
    Job.Task.SYNTHESISE: synthesise,
    Job.Task.LABEL: label,
    Job.Task.TRAIN: train,
    Job.Task.TRACK: track,
}
