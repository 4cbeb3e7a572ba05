"""`label`: a mask for each tool in every frame, from a recording's tracker log."""

import math
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from surgvision.device import best_device
from surgvision.errors import InputError
from surgvision.formats.video import Video
from surgvision.labelling.learning import Learnt, NoToolsFound, learn
from surgvision.labelling.outline import Lesson
from surgvision.options import LabelOptions
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import open_recording
from surgvision.tracking.follow import follow
from surgvision.tracking.poses import Region, measure
from surgvision.tracking.writer import TrackedFrame, write_tracks

_LEARNING_FRAMES = 15_000  # learning takes about as long as labelling this many frames


def label(
    recording: Path,
    out: Path,
    options: LabelOptions = LabelOptions(),
    progress: Progress = SILENT,
    *,
    case: str | None = None,
) -> dict[str, Any]:
    """Labels a recording folder, and returns the report. `case` overrides the recording's own."""
    started = time.monotonic()
    opened = open_recording(recording)
    if opened.rig is None:
        raise InputError(
            f"{opened.manifest.video} has no tracker log, so it cannot be labelled. "
            "Add one, or track it with a trained model."
        )
    video, names = opened.video, [tool.name for tool in opened.rig.tools]
    count = math.ceil(len(video) / options.every)
    learning_share = _LEARNING_FRAMES / (_LEARNING_FRAMES + len(video))
    with new_folder(out) as folder:
        learnt = learn(opened, options, progress.within(0, learning_share))
        stage = progress.stage("Labelling every frame", learning_share, 1)
        frames = stage.over(_labelled(video, options.every, learnt), count)
        facts = learnt.facts | write_tracks(folder, frames, count, names, masks=True)
        if not any(tool["frames"] for tool in facts["tools"]):
            raise NoToolsFound("no frame that was asked for shows one")
        facts |= {
            "size": video.size,
            "video": str(video.path.resolve()),
            "video_from_here": os.path.relpath(video.path.resolve(), out.resolve()),
            "case": case or opened.case,
            "synthetic": opened.manifest.synthetic,
            "inputs": opened.input_hashes(),
            "options": options.model_dump(),
            "device": best_device(),
            "seconds": round(time.monotonic() - started, 2),
        }
        return write_report(folder, "labels", facts)


def _labelled(video: Video, every: int, learnt: Learnt) -> Iterator[TrackedFrame]:
    frames = (frame for frame in video.frames() if frame.index % every == 0)
    for tracked in follow(frames, learnt.student, learnt.alignment):
        lesson = learnt.lessons.get(tracked.frame.index)
        yield _prefer_lesson(tracked, lesson) if lesson else tracked


def _prefer_lesson(tracked: TrackedFrame, lesson: Lesson) -> TrackedFrame:
    """In a key frame, SAM's outline of a tool replaces the student's."""
    poses = dict(tracked.poses)
    for tool, probability in lesson.tools.items():
        region = Region.cut(probability, (probability > 127).view(np.uint8))
        tip, base = lesson.bars[tool, :, :2]
        if pose := measure(region, tracked.frame.size, tip - base):
            poses[tool] = pose
    return replace(tracked, poses=dict(sorted(poses.items())))
