"""`track`: tool poses for every frame, from a trained segmenter."""

import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from surgvision.device import best_device
from surgvision.errors import InputError
from surgvision.formats.frames import Frames, resize
from surgvision.formats.images import ImageFolder
from surgvision.formats.manifest import MANIFEST
from surgvision.formats.video import Video
from surgvision.geometry.clock import THUMBNAIL
from surgvision.options import TrackOptions
from surgvision.output import new_folder, sha256, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import Recording, open_recording
from surgvision.segmentation.crf import crf_facts
from surgvision.segmentation.model import Model, open_model
from surgvision.segmentation.runtime import Segmenter, open_segmenter
from surgvision.tracking.alignment import Alignment, Glimpse, refine, rough_alignment, survey
from surgvision.tracking.follow import follow, segment
from surgvision.tracking.paper import follow_as_the_paper
from surgvision.tracking.writer import write_tracks


def track(
    source: Path,
    model: Path,
    out: Path,
    options: TrackOptions = TrackOptions(),
    progress: Progress = SILENT,
    *,
    case: str | None = None,
    only: Collection[int] | None = None,
) -> dict[str, Any]:
    """`source` is a recording folder, a video or a folder of images. Returns the report.

    `only` holds the numbers of the frames to track, where the others are not wanted.
    """
    started = time.monotonic()
    trained = open_model(model)
    frames, recording = _open_source(source, options)
    trained.require_fit_for(synthetic=bool(recording and recording.manifest.synthetic))
    with new_folder(out) as folder:
        segmenter = open_segmenter(trained, frames.size)
        progress.log(f"Running on {best_device()} with {segmenter.description}.")
        alignment, facts = None, dict[str, Any]()
        if recording and recording.rig:
            alignment, facts = _align_or_advise(recording, segmenter, progress.within(0, 0.25))
        stage = progress.stage("Tracking", 0.25 if alignment else 0, 1)
        method = follow_as_the_paper if options.method == "paper" else follow
        wanted = (frame for frame in frames.frames() if only is None or frame.index in only)
        tracked = stage.over(method(wanted, segmenter, alignment), len(only or frames))
        names = [tool.name for tool in alignment.rig.tools] if alignment else []
        if options.method == "paper":
            facts |= crf_facts(progress)
        facts |= write_tracks(folder, tracked, names, masks=options.masks)
        own_case, inputs = _origin(source.resolve(), recording)
        facts |= {
            "size": frames.size,
            "source": source.resolve().name,
            "inputs": inputs,
            "case": case or own_case,
        }
        return write_report(
            folder, "tracks", facts | run_facts(trained, segmenter, options, started)
        )


def run_facts(
    model: Model, segmenter: Segmenter, options: TrackOptions, started: float
) -> dict[str, Any]:
    return {
        "model": model.lineage(),
        "options": options.model_dump(),
        "device": best_device(),
        "runtime": segmenter.description,
        "seconds": round(time.monotonic() - started, 2),
    }


def _open_source(source: Path, options: TrackOptions) -> tuple[Frames, Recording | None]:
    if (source / MANIFEST).is_file():
        recording = open_recording(source, with_log=options.tracker)
        return recording.video, recording
    return ImageFolder(source) if source.is_dir() else Video(source), None


def _origin(source: Path, recording: Recording | None) -> tuple[str, dict[str, str]]:
    """The source's case, and its files by hash."""
    if recording:
        return recording.case, recording.input_hashes()
    if source.is_file():
        return source.stem, {source.name: sha256(source)}
    # A training folder's images/ belongs to that folder's case.
    return source.parent.name if source.name.lower() == "images" else source.name, {}


def _align_or_advise(
    recording: Recording, segmenter: Segmenter, progress: Progress
) -> tuple[Alignment, dict[str, Any]]:
    try:
        return align(recording, segmenter, progress)
    except InputError as error:
        raise InputError(f"{error} Or track without the log (--no-tracker).") from None


def align(
    recording: Recording, segmenter: Segmenter, progress: Progress
) -> tuple[Alignment, dict[str, Any]]:
    frames = survey(recording.video, progress.stage("Lining up the log", 0, 0.9))
    glimpses = [
        Glimpse(each.frame.time_s, each.image, each.probability)
        for each in segment(frames, segmenter)
    ]
    if not any((glimpse.probability > 127).any() for glimpse in glimpses):
        raise InputError(
            f"The model finds no tool in {recording.manifest.video}. Use a model that was trained "
            "on recordings like this one."
        )
    times_s = np.array([glimpse.time_s for glimpse in glimpses])
    thumbnails = np.stack([resize(glimpse.probability, THUMBNAIL) for glimpse in glimpses])
    return refine(rough_alignment(recording, times_s, thumbnails), glimpses, progress)
