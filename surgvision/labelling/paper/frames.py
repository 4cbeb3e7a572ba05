"""The paper's labelling of a run of frames."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from surgvision.arrays import Array
from surgvision.formats.frames import Frame, resize, size_with_area
from surgvision.geometry.bars import rescale
from surgvision.geometry.ultrasound import TrackedProbe
from surgvision.labelling.paper.coarse import CoarseSeeds, coarse_seeds
from surgvision.labelling.paper.walk import Cues, walk
from surgvision.options import LabelOptions
from surgvision.progress import Progress
from surgvision.tracking.alignment import Alignment
from surgvision.tracking.follow import Segmented
from surgvision.tracking.poses import Pose, pose_of

_LARGEST_AREA = 960 * 576  # the walker's time and memory grow faster than the picture


class PaperLabeller:
    def __init__(self, alignment: Alignment, probe: TrackedProbe | None) -> None:
        self._alignment, self._probe = alignment, probe
        self._origins: Counter[str] = Counter()

    def cues(self, each: Segmented) -> Cues:
        """In the frame's own pixels, unless it is larger than standard definition."""
        frame, seeds = each.frame, self._coarse(each.frame)
        size = min(frame.size, size_with_area(frame.size, _LARGEST_AREA))
        scale = np.divide(size, frame.size)
        return Cues.of(
            resize(frame.pixels(frame.size), size),
            each.probability,
            {
                tool: CoarseSeeds(rescale(its.bar, frame.size, size), its.point * scale, its.origin)
                for tool, its in seeds.items()
            },
        )

    def poses(self, each: Segmented, options: LabelOptions) -> dict[int, Pose]:
        cues = self.cues(each)
        self._origins.update(seeds.origin for seeds in cues.coarse.values())
        return poses_in(walk(cues, options.theta_f, options.theta_b).mask, cues, each.frame)

    def facts(self, progress: Progress) -> dict[str, Any]:
        for origin, count in self._origins.items():
            progress.log(f"{count} times, a tool's second seed lay {origin}.")
        return {"second_seeds": dict(self._origins)}

    def _coarse(self, frame: Frame) -> dict[int, CoarseSeeds]:
        [log_time_s] = self._alignment.clock.log_times_s(np.array([frame.time_s]))
        return coarse_seeds(self._alignment.rig, self._probe, log_time_s)


def poses_in(mask: Array, cues: Cues, frame: Frame) -> dict[int, Pose]:
    poses = {}
    for tool, seeds in cues.coarse.items():
        heading = seeds.bar[0, :2] - seeds.bar[1, :2]
        if pose := pose_of(255 * (mask == tool + 1).view(np.uint8), frame.size, heading):
            confidence = float(cues.feature_map[mask == tool + 1].mean())
            poses[tool] = replace(pose, confidence=confidence)
    return poses
