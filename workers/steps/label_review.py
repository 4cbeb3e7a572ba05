"""The short jobs behind looking into labels, mending them, and making a reference."""

from apps.datasets.models import Dataset, Reference, Stages
from apps.jobs.lifecycle import Publish
from apps.jobs.models import Job
from surgvision.options import FixOptions, SampleOptions, StagesOptions
from surgvision.progress import Progress
from workers.steps.recordings import checked_recording


def stages(job: Job, progress: Progress) -> Publish:
    from surgvision.labelling.stages import stages

    dataset = job.inputs_of(Dataset).get()
    report = stages(dataset.folder, job.attempt_folder, StagesOptions(**job.options), progress)
    return lambda: Stages.publish(job, job.name, dataset=dataset, report=report)


def fix(job: Job, progress: Progress) -> Publish:
    progress.advance("Loading the network", 0)
    from surgvision.labelling.fix import prepare_fix

    folder, by = job.inputs_of(Dataset).get().folder, str(job.launched_by or "")
    return prepare_fix(folder, FixOptions(**job.options), by, progress)


def sample(job: Job, progress: Progress) -> Publish:
    from surgvision.evaluation.reference import sample

    recording, options = checked_recording(job), SampleOptions(**job.options)
    report = sample(recording.files.folder, job.attempt_folder, options, progress)
    name = f"Reference for {recording}"
    return lambda: Reference.publish(job, name, recording=recording, report=report)


STEPS = {"stages": stages, "fix-label": fix, "sample": sample}
