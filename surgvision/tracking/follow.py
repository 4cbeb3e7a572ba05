"""One pass through a video: decoding, inference and measuring, each on its own thread."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from surgvision.arrays import Array, Image
from surgvision.background import ahead
from surgvision.formats.frames import Frame
from surgvision.segmentation.runtime import Segmenter
from surgvision.tracking.alignment import Alignment
from surgvision.tracking.identities import Identities
from surgvision.tracking.writer import TrackedFrame

_LOG_BATCH = 16  # the log is read for several frames at once, which costs about the same as for one


def segment(frames: Iterable[Frame], segmenter: Segmenter) -> Iterator[tuple[Frame, Image, Array]]:
    decoded = ahead((frame, frame.pixels(segmenter.size)) for frame in frames)
    for (frame, image), probability in segmenter.stream((each, each[1]) for each in decoded):
        yield frame, image, probability


def follow(
    frames: Iterable[Frame], segmenter: Segmenter, alignment: Alignment | None
) -> Iterator[TrackedFrame]:
    identities, segmented = Identities(), segment(frames, segmenter)
    while batch := list(islice(segmented, _LOG_BATCH if alignment else 1)):
        times_s = np.array([frame.time_s for frame, _, _ in batch])
        logs = alignment.expectations(times_s) if alignment else [None]
        tips = alignment.logged_tips_mm(times_s) if alignment else np.empty((1, 0, 3))
        for (frame, image, probability), log, tips_mm in zip(batch, logs, tips, strict=True):
            poses = identities.poses(image, probability, frame.size, frame.time_s, log)
            valid = {tool: tip for tool, tip in enumerate(tips_mm) if np.isfinite(tip[0])}
            yield TrackedFrame(frame, poses, valid)
