"""How good a label is likely to be, with no reference to compare it with.

Each doubt estimates a share of the mask that may be wrong, so the score reads roughly as a Dice.
The log is only one witness among several, since it is the first thing to be wrong.
"""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from surgvision.arrays import Array, Size
from surgvision.formats.frames import resize
from surgvision.geometry.bars import corners, is_seen, outside_px, rescale
from surgvision.tracking.follow import Segmented
from surgvision.tracking.tracked import TrackedFrame


class _Doubt(NamedTuple):
    weight: float
    usual: float  # this much of it is found in good labels too
    words: str


_DOUBTS = {
    "unsure": _Doubt(1.5, 0, "The network is unsure of it, or sees tool outside it."),
    "thin": _Doubt(0.15, 0, "It is small or thin, so its edge counts for much."),
    "moving": _Doubt(0.2, 0, "It moves quickly, which blurs it."),
    "jumping": _Doubt(0.7, 0.08, "Its size jumps from that of the frames before."),
    "short": _Doubt(0.2, 0.25, "It ends short of the logged tip, which may be hidden."),
    "cut": _Doubt(1.0, 0.2, "Its shaft does not reach the edge of the picture."),
    "ragged": _Doubt(1.0, 0.25, "It is not the shape of a shaft."),
    "astray": _Doubt(0.7, 0.35, "It lies beside where the log puts the tool."),
    "missing": _Doubt(0.7, 0, "A tool that the log puts in the picture has no mask."),
}
_WORTH_SAYING = 0.04
_NEIGHBOUR_S = 0.25


class Judge:
    def __init__(self) -> None:
        self._previous: tuple[float, Array] | None = None
        self._areas: deque[Array] = deque(maxlen=7)  # of each tool

    def quality(self, each: Segmented, tracked: TrackedFrame) -> tuple[float, str]:
        """From 0 to 1, and the main doubt in words, if there is one."""
        costs = {
            _DOUBTS[name].words: _DOUBTS[name].weight * max(0, size - _DOUBTS[name].usual)
            for name, size in self.doubts(each, tracked).items()
        }
        worst = max(costs, key=costs.__getitem__)
        return math.exp(-sum(costs.values())), worst if costs[worst] > _WORTH_SAYING else ""

    def doubts(self, each: Segmented, tracked: TrackedFrame) -> dict[str, float]:
        size = (each.probability.shape[1], each.probability.shape[0])
        mask = (resize(255 * np.minimum(tracked.mask(), 1), size) > 127).view(np.uint8)
        # A few stray pixels in an empty frame are not a whole tool gone wrong.
        area = max(cv2.countNonZero(mask), 0.002 * mask.size)
        believed = cv2.sumElems(each.probability)[0] / 255
        shared = cv2.mean(each.probability, mask)[0] / 255 * cv2.countNonZero(mask)
        unsure = (believed + cv2.countNonZero(mask) - 2 * shared) / (believed + area)
        rim = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return {
            "unsure": unsure if tracked.poses or each.probability.max() > 127 else 0.0,
            "thin": cv2.countNonZero(rim) / area,
            **self._changes(tracked, mask, area),
            "ragged": _ragged(tracked),
            **_against_log(tracked, size, area),
        }

    def _changes(self, tracked: TrackedFrame, mask: Array, area: float) -> dict[str, float]:
        assert tracked.reading
        time_s, areas = tracked.frame.time_s, np.zeros(len(tracked.reading.bars))
        areas[list(tracked.poses)] = [pose.area_px for pose in tracked.poses.values()]
        previous, self._previous = self._previous, (time_s, mask)
        moved = 0.0
        if previous and time_s - previous[0] <= _NEIGHBOUR_S:
            moved = cv2.countNonZero(cv2.absdiff(mask, previous[1])) / area / 2
        else:
            self._areas.clear()
        self._areas.append(areas)
        usual = np.median(self._areas, axis=0)
        jump = np.abs(areas - usual).sum() / max(areas.sum(), usual.sum(), 1)
        # A needle moves by its own width at a stroll, so there is a limit to what that costs.
        return {"moving": min(moved, 0.05), "jumping": float(jump)}


def _ragged(tracked: TrackedFrame) -> float:
    poses = tracked.poses.values()
    hulls = sum(cv2.contourArea(cv2.convexHull(np.concatenate(pose.outlines))) for pose in poses)
    return 1 - sum(pose.area_px for pose in poses) / hulls if hulls else 0


def _against_log(tracked: TrackedFrame, size: Size, area: float) -> dict[str, float]:
    assert tracked.reading
    bars, misfit, shown = tracked.reading.bars, np.zeros(3), np.zeros(size[::-1], np.uint8)
    for tool in np.flatnonzero(is_seen(bars)).tolist():
        if pose := tracked.poses.get(tool):
            misfit += _misfit(pose.bar, bars[tool]) / len(tracked.poses)
        else:
            outline = corners(rescale(bars[tool], tracked.frame.size, size))
            cv2.fillConvexPoly(shown, outline.astype(np.int32), 1)
    missing = cv2.countNonZero(shown)
    named = dict(zip(("astray", "short", "cut"), misfit.tolist(), strict=True))
    return named | {"missing": missing / (missing + area)}


def _misfit(found: Array, logged: Array) -> Array:
    """How far it lies aside, ends short and begins late, each from 0 to 1."""
    line = np.linspace(found[0, :2], found[1, :2], 5)
    aside = outside_px(logged * [1, 1, 0], line).mean() / logged[:, 2].sum()
    run = logged[0, :2] - logged[1, :2]
    end, start = (found[:, :2] - logged[1, :2]) @ run / max(run @ run, 1)
    return np.clip([aside, 1 - end, start], 0, 1)
