"""`label`: a mask for each tool in every frame, from a recording's tracker log."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from surgvision.arrays import Array, Image
from surgvision.device import best_device, reuse_freed_memory
from surgvision.errors import InputError
from surgvision.formats.frames import resize, size_with_area
from surgvision.geometry.bars import is_seen
from surgvision.geometry.clock import THUMBNAIL
from surgvision.labelling.key_frames import choose_key_frames
from surgvision.labelling.outline import Lesson
from surgvision.labelling.student import train_student
from surgvision.labelling.teacher import teach
from surgvision.options import LabelOptions
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import Recording, open_recording
from surgvision.segmentation.model import input_size
from surgvision.segmentation.runtime import Segmenter
from surgvision.tracking.alignment import (
    Alignment,
    Glimpse,
    describe,
    refine,
    rough_alignment,
    survey,
)
from surgvision.tracking.follow import follow
from surgvision.tracking.poses import Region, measure
from surgvision.tracking.writer import TrackedFrame, write_tracks

_SURVEY_AREA = 640 * 512
_LEAST_OUTLINED = 0.4  # of the tools that the log shows in the key frames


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
    with new_folder(out) as folder:
        student, alignment, lessons, facts = _learn(opened, options, progress)
        video, count = opened.video, -(-len(opened.video) // options.every)
        frames = (frame for frame in video.frames() if frame.index % options.every == 0)
        tracked = (
            _prefer_lesson(each, lessons.get(each.frame.index))
            for each in follow(frames, student, alignment)
        )
        names = [tool.name for tool in opened.rig.tools]
        facts |= write_tracks(
            folder,
            progress.stage("Labelling every frame", _split(opened), 1).over(tracked, count),
            count,
            names,
            masks=True,
        )
        if not any(tool["frames"] for tool in facts["tools"]):
            raise _no_tools("no frame that was asked for shows one")
        path = (opened.folder / opened.manifest.video).resolve()
        facts |= {
            "size": video.size,
            "video": str(path),
            "video_from_here": os.path.relpath(path, out.resolve()),
            "case": case or opened.case,
            "synthetic": opened.manifest.synthetic,
            "inputs": opened.input_hashes(),
            "options": options.model_dump(),
            "device": best_device(),
            "seconds": round(time.monotonic() - started, 2),
        }
        return write_report(folder, "labels", facts)


def _learn(
    recording: Recording, options: LabelOptions, progress: Progress
) -> tuple[Segmenter, Alignment, dict[int, Lesson], dict[str, Any]]:
    reuse_freed_memory()
    learning = progress.within(0, _split(recording))
    frame_size = recording.video.size
    size = size_with_area(frame_size, min(_SURVEY_AREA, frame_size[0] * frame_size[1]))
    frames = survey(recording.video, learning.stage("Surveying the video", 0, 0.05))
    indices, times, images = zip(
        *((each.index, each.time_s, each.pixels(size)) for each in frames), strict=True
    )
    times_s, thumbnails = np.array(times), np.stack([resize(image, THUMBNAIL) for image in images])
    rough = rough_alignment(recording, times_s, thumbnails)

    keys = choose_key_frames(thumbnails, _is_informative(rough, times_s), options.effort)
    key_images: list[Image] = [images[key] for key in keys]
    lessons, errors = teach(
        key_images, times_s[keys], rough, input_size(frame_size), options.seed, learning
    )
    outlined, logged = (
        sum(len(each.tools) for each in lessons),
        sum(is_seen(each.bars).sum() for each in lessons),
    )
    progress.log(
        f"Outlined {outlined} of the {logged} tools that the log shows in {len(keys)} key frames."
    )
    if outlined <= _LEAST_OUTLINED * logged:
        raise _no_tools(
            f"of {logged} places where the log puts one, only {outlined} look like a tool"
        )

    student = train_student(
        key_images,
        lessons,
        frame_size,
        options,
        learning.stage("Learning this recording", 0.38, 0.9),
    )
    small = (
        (time_s, resize(image, student.size)) for time_s, image in zip(times, images, strict=True)
    )
    found = learning.stage("Lining up the log", 0.92, 0.98).over(
        student.stream((each, each[1]) for each in small), len(images)
    )
    alignment, facts = refine(
        replace(rough, errors=errors), [Glimpse(*each, probability) for each, probability in found]
    )
    for line in describe(facts):
        progress.log(line)
    by_frame = {indices[key]: lesson for key, lesson in zip(keys, lessons, strict=True)}
    return student, alignment, by_frame, facts | {"key_frames": list(by_frame)}


def _split(recording: Recording) -> float:
    """The share of the work that is learning, which costs about as much as 15,000 frames do."""
    return 15_000 / (15_000 + len(recording.video))


def _is_informative(alignment: Alignment, times_s: Array) -> Array:
    """Frames where the log shows a tool, or knows that there is none."""
    expectations = alignment.expectations(times_s)
    shows_a_tool = np.array([is_seen(each.bars).any() for each in expectations])
    if not shows_a_tool.any():
        raise _no_tools("the log puts none in the picture during the video")
    is_empty = np.array([each.tracked.all() for each in expectations]) & ~shows_a_tool
    # Empty frames are kept few, or they would crowd out the tools in a mostly idle recording.
    is_empty[np.delete(np.flatnonzero(is_empty), np.s_[:: is_empty.sum() // 4 + 1])] = False
    return np.asarray(shows_a_tool | is_empty)


def _prefer_lesson(tracked: TrackedFrame, lesson: Lesson | None) -> TrackedFrame:
    """In a key frame, SAM's outline of a tool replaces the student's."""
    poses = dict(tracked.poses)
    for tool, probability in lesson.tools.items() if lesson else ():
        assert lesson
        region = Region.cut(probability, (probability > 127).view(np.uint8))
        if pose := measure(
            region, tracked.frame.size, lesson.bars[tool, 0, :2] - lesson.bars[tool, 1, :2]
        ):
            poses[tool] = pose
    return replace(tracked, poses=dict(sorted(poses.items())))


def _no_tools(cause: str) -> InputError:
    return InputError(
        f"No tools were found: {cause}. Play the recording with its log drawn on it, and check the "
        "calibration, each tool's sensor and the clock offset."
    )
