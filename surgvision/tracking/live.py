"""Tracking as the pictures arrive."""

import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from surgvision.arrays import Image, Mask, Size
from surgvision.errors import InputError
from surgvision.formats.frames import Frame, resize
from surgvision.segmentation.model import open_model
from surgvision.segmentation.runtime import open_segmenter
from surgvision.tracking.follow import Follower, Segmented
from surgvision.tracking.poses import Pose, paint
from surgvision.tracking.tracked import TrackedFrame
from surgvision.tracking.writer import tool_name


@dataclass(frozen=True)
class LivePose:
    """One tool in one frame, as a row of tracks.csv has it."""

    tool: str
    tip_x: float
    tip_y: float
    angle_deg: float
    confidence: float
    _pose: Pose = field(repr=False)
    _size: Size = field(repr=False)

    def as_json(self) -> dict[str, str | float]:
        numbers = ("tip_x", "tip_y", "angle_deg", "confidence")
        return {"tool": self.tool} | {name: round(getattr(self, name), 3) for name in numbers}

    def mask(self) -> Mask:
        """1 on this tool, at the frame's size."""
        return paint({0: self._pose}, self._size)


class LiveTracker:
    """Takes one frame and returns its poses. Tools keep their names from call to call.

    `size` is the frames' width and height. `synthetic` says that they are made up, which a model
    that has seen only synthetic pictures requires.
    """

    def __init__(self, model: Path | str, size: Size, *, synthetic: bool = False) -> None:
        trained = open_model(Path(model))
        trained.require_fit_for(synthetic=synthetic)
        self.size = (size[0], size[1])
        self.segmenter = open_segmenter(trained, self.size, is_live=True)
        self._follower, self._count = Follower(), 0
        # The first inference sets the network up, and would make the first frame late.
        self._segment(np.zeros((*self.segmenter.size[::-1], 3), np.uint8))

    def poses(self, image: Image, time_s: float | None = None) -> list[LivePose]:
        """`image` is (height, width, 3) RGB bytes. Without `time_s`, it was taken just now."""
        if image.shape != (*self.size[::-1], 3) or image.dtype != np.uint8:
            raise InputError(
                f"A frame has the shape {image.shape} and holds {image.dtype}. This tracker takes "
                f"RGB bytes of the shape {(*self.size[::-1], 3)}."
            )
        time_s = time.monotonic() if time_s is None else time_s
        frame = Frame(self._count, time_s, f"{self._count:06d}", self.size, partial(resize, image))
        return live_poses(self.step(frame))

    def step(self, frame: Frame) -> TrackedFrame:
        image, self._count = frame.pixels(self.segmenter.size), self._count + 1
        return self._follower.step(Segmented(frame, image, self._segment(image)))

    def _segment(self, image: Image) -> Mask:
        [(_, probability)] = self.segmenter.stream([(None, image)])
        return probability


def live_poses(tracked: TrackedFrame) -> list[LivePose]:
    return [
        LivePose(
            tool_name([], tool),
            *(float(pose.bar[0, 0]), float(pose.bar[0, 1]), pose.angle_deg, pose.confidence),
            *(pose, tracked.frame.size),
        )
        for tool, pose in tracked.poses.items()
    ]
