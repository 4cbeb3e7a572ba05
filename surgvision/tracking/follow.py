"""From frames to tools. Live use and whole videos both go through `Follower`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from surgvision.arrays import Array, Image
from surgvision.background import ahead
from surgvision.formats.frames import Frame
from surgvision.geometry.bars import is_seen
from surgvision.geometry.rig import Rig
from surgvision.segmentation.runtime import Segmenter
from surgvision.tracking.alignment import Alignment, expectation
from surgvision.tracking.fusion import Fusion, Reading, Tip
from surgvision.tracking.identities import Identities
from surgvision.tracking.poses import Pose
from surgvision.tracking.tracked import TrackedFrame

_LOG_BATCH = 16  # the log is read for several frames at once, which costs about the same as for one


@dataclass(frozen=True)
class Segmented:
    frame: Frame
    image: Image  # at the size of `probability`
    probability: Array  # of tool, as 0 to 255
    reading: Reading | None = None


class Follower:
    """Remembers which tool is which, and how the tracker errs, from one frame to the next."""

    def __init__(self, rig: Rig | None = None) -> None:
        self._identities = Identities(_usual_ports(rig) if rig else None)
        self._fusions = [Fusion(rig, tool) for tool in range(len(rig.tools))] if rig else []

    def step(self, each: Segmented) -> TrackedFrame:
        return self.fuse(each, self.find(each))

    def find(self, each: Segmented) -> dict[int, Pose]:
        log = expectation(each.reading) if each.reading else None
        frame = each.frame
        return self._identities.poses(each.image, each.probability, frame.size, frame.time_s, log)

    def fuse(self, each: Segmented, poses: dict[int, Pose]) -> TrackedFrame:
        if each.reading is None:
            return TrackedFrame(each.frame, poses, dict.fromkeys(poses, Tip("seen")), None)
        tips = {
            tool: tip
            for tool, fusion in enumerate(self._fusions)
            if (tip := fusion.tip(each.frame.time_s, each.reading, poses.get(tool)))
        }
        return TrackedFrame(each.frame, poses, tips, each.reading)


def _usual_ports(rig: Rig) -> dict[int, Array]:
    assert rig.camera.size
    times_s = rig.scope.times_s
    return {
        tool: np.nanmedian(bars[:, 1, :2], axis=0) / rig.camera.size
        for tool, bars in enumerate(rig.bars(times_s[:: len(times_s) // 500 + 1]).swapaxes(0, 1))
        if is_seen(bars).any()
    }


def segment(
    frames: Iterable[Frame], segmenter: Segmenter, alignment: Alignment | None = None
) -> Iterator[Segmented]:
    """Decoding and inference each run on a thread of their own."""
    decoded = ahead((frame, frame.pixels(segmenter.size)) for frame in frames)
    found = segmenter.stream((each, each[1]) for each in decoded)
    while batch := list(islice(found, _LOG_BATCH if alignment else 1)):
        times_s = np.array([frame.time_s for (frame, _), _ in batch])
        readings = alignment.readings(times_s) if alignment else [None]
        for ((frame, image), probability), reading in zip(batch, readings, strict=True):
            yield Segmented(frame, image, probability, reading)


def follow(
    frames: Iterable[Frame], segmenter: Segmenter, alignment: Alignment | None
) -> Iterator[TrackedFrame]:
    follower = Follower(alignment.rig if alignment else None)
    return map(follower.step, segment(frames, segmenter, alignment))
