"""Calibrating a rig from the recordings among its files."""

from typing import Any

from apps.jobs.lifecycle import Publish
from apps.jobs.models import Job
from apps.recordings.calibration_forms import BoardJob, TipJob
from apps.recordings.models import Calibration, Rig
from surgvision.progress import Progress


def calibrate_tip(job: Job, progress: Progress) -> Publish:
    from surgvision.calibration.tip import calibrate_tip

    rig, given = job.inputs_of(Rig).get(), TipJob(**job.options)
    report = calibrate_tip(rig.files.folder / given.source, given.options, given.mapping)
    return _publisher(job, rig, report | {"sensor": given.options.sensor})


def calibrate_camera(job: Job, progress: Progress) -> Publish:
    from surgvision.calibration.scope import CAMERA, HAND_EYE, calibrate_scope

    rig, given = job.inputs_of(Rig).get(), BoardJob(**job.options)
    folder, out = rig.files.folder, job.attempt_folder
    log = folder / given.log if given.log else None
    report = calibrate_scope(
        folder / given.source, out, given.options, progress, log=log, mapping=given.mapping
    )
    for role, name in {"camera": CAMERA, "hand_eye": HAND_EYE}.items():
        if (out / name).exists():
            report[role] = f"calibration-{job.created_at:%Y%m%d-%H%M%S}/{name}"
            rig.files.take(out / name, report[role])
    return _publisher(job, rig, report | {"sensor": given.options.scope})


def _publisher(job: Job, rig: Rig, report: dict[str, Any]) -> Publish:
    return lambda: Calibration.publish(job, job.name, rig=rig, report=report)


STEPS = {"calibrate-tip": calibrate_tip, "calibrate-camera": calibrate_camera}
