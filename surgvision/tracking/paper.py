"""The paper's tracking: the network's mask, a CRF at half size, and OpenCV's `fitLine`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from surgvision.formats.frames import Frame
from surgvision.segmentation.crf import dense_crf
from surgvision.segmentation.runtime import Segmenter
from surgvision.tracking.alignment import Alignment
from surgvision.tracking.follow import Follower, Segmented, segment
from surgvision.tracking.poses import Pose
from surgvision.tracking.tracked import TrackedFrame


def follow_as_the_paper(
    frames: Iterable[Frame], segmenter: Segmenter, alignment: Alignment | None
) -> Iterator[TrackedFrame]:
    follower = Follower(alignment.rig if alignment else None)
    for each in map(_with_crf, segment(frames, segmenter, alignment)):
        poses = {tool: _with_fit_line(pose) for tool, pose in follower.find(each).items()}
        yield follower.fuse(each, poses)


def _with_crf(each: Segmented) -> Segmented:
    half = (max(1, each.frame.size[0] // 2), max(1, each.frame.size[1] // 2))
    image, tool = cv2.resize(each.image, half), cv2.resize(each.probability, half) / 255
    refined = dense_crf(image, np.stack([1 - tool, tool]), math.hypot(*half))[1]
    return replace(each, image=image, probability=(255 * refined).astype(np.uint8))


def _with_fit_line(pose: Pose) -> Pose:
    points = (cv2.findNonZero(pose.pixels).reshape(-1, 2) + pose.corner).astype(np.float32)
    axis, centre = cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01).reshape(2, 2)
    along = (points - centre) @ axis
    ends = centre + np.outer([along.max(), along.min()], axis)
    is_forwards = axis @ (pose.bar[0, :2] - pose.bar[1, :2]) >= 0
    return replace(pose, bar=np.column_stack([ends if is_forwards else ends[::-1], pose.bar[:, 2]]))
