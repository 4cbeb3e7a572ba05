"""`track`: tool poses for every frame, from a trained segmenter."""

import time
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
from surgvision.output import WEIGHTS, new_folder, sha256, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import Recording, open_recording
from surgvision.segmentation.model import SYNTHETIC_MODEL_REFUSAL, open_model
from surgvision.segmentation.runtime import Segmenter, open_segmenter
from surgvision.tracking.alignment import Alignment, Glimpse, refine, rough_alignment, survey
from surgvision.tracking.follow import follow, segment
from surgvision.tracking.writer import write_tracks


def track(
    source: Path,
    model: Path,
    out: Path,
    options: TrackOptions = TrackOptions(),
    progress: Progress = SILENT,
    *,
    case: str | None = None,
) -> dict[str, Any]:
    """`source` is a recording folder, a video or a folder of images. Returns the report."""
    started = time.monotonic()
    trained = open_model(model)
    frames, recording = _open_source(source, options)
    if trained.card["synthetic"] and not (recording and recording.manifest.synthetic):
        raise InputError(SYNTHETIC_MODEL_REFUSAL)
    with new_folder(out) as folder:
        segmenter = open_segmenter(trained, frames.size)
        progress.log(f"Running on {best_device()} with {segmenter.description}.")
        alignment, facts = _align(recording, segmenter, progress)
        stage = progress.stage("Tracking", 0.25 if alignment else 0, 1)
        tracked = stage.over(follow(frames.frames(), segmenter, alignment), len(frames))
        names = [tool.name for tool in alignment.rig.tools] if alignment else []
        facts |= write_tracks(folder, tracked, len(frames), names, masks=options.masks)
        own_case, inputs = _origin(source.resolve(), recording)
        facts |= {
            "size": frames.size,
            "source": source.resolve().name,
            "inputs": inputs,
            "model": {"sha256": sha256(model / WEIGHTS), "cases": trained.card["cases"]},
            "case": case or own_case,
            "options": options.model_dump(),
            "device": best_device(),
            "runtime": segmenter.description,
            "seconds": round(time.monotonic() - started, 2),
        }
        return write_report(folder, "tracks", facts)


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


def _align(
    recording: Recording | None, segmenter: Segmenter, progress: Progress
) -> tuple[Alignment | None, dict[str, Any]]:
    if not (recording and recording.rig):
        return None, {}
    frames = survey(recording.video, progress.stage("Lining up the log", 0, 0.22))
    glimpses = [Glimpse(frame.time_s, *layers) for frame, *layers in segment(frames, segmenter)]
    if not any((glimpse.probability > 127).any() for glimpse in glimpses):
        raise InputError(
            f"The model finds no tool in {recording.manifest.video}. Use a model that was trained "
            "on recordings like this one."
        )
    times_s = np.array([glimpse.time_s for glimpse in glimpses])
    thumbnails = np.stack([resize(glimpse.probability, THUMBNAIL) for glimpse in glimpses])
    try:
        return refine(rough_alignment(recording, times_s, thumbnails), glimpses, progress)
    except InputError as error:
        raise InputError(f"{error} Or track without the log (--no-tracker).") from None
