"""Coarse seeds: a tool's logged tip, and a second point further along its line."""

from dataclasses import dataclass

import numpy as np

from surgvision.arrays import Array
from surgvision.geometry.bars import is_seen
from surgvision.geometry.rig import Rig, SteadyError, tip_and_axis
from surgvision.geometry.ultrasound import TrackedProbe, distance_to_plane_mm

_AHEAD_MM = 10.0
ON_PLANE = "where its line meets the ultrasound plane"
NO_PROBE = "along its own line, since there is no probe"
PARALLEL = "along its own line, since it is nearly parallel to the ultrasound plane"
THROUGH = "along its own line, since it is already through the ultrasound plane"
PROBE_LOST = "along its own line, since the probe's sensor is not valid"


@dataclass(frozen=True)
class CoarseSeeds:
    bar: Array  # the tool as logged, from its tip
    point: Array  # the second seed, in pixels
    origin: str  # where that is from, in words


def coarse_seeds(rig: Rig, probe: TrackedProbe | None, log_time_s: float) -> dict[int, CoarseSeeds]:
    """For each tool that the log puts in the picture. Only its clock is corrected."""
    moment, seeds = np.array([log_time_s]), {}
    plane = probe.camera_from_image(rig, moment) if probe else None
    for index, tool in enumerate(rig.tools):
        tip_mm, axis = tip_and_axis(tool, rig.camera_from_sensor(tool, moment), SteadyError())
        if not is_seen(bar := rig.bars_at(tool, tip_mm, axis)[0]):
            continue
        meets_mm = None if plane is None else float(distance_to_plane_mm(tip_mm, axis, plane)[0])
        origin = origin_of(meets_mm)
        ahead_mm = meets_mm if meets_mm is not None and origin == ON_PLANE else _AHEAD_MM
        # Measured along the bar, since the point may lie where the lens model does not hold.
        ends_mm = tip_mm + np.array([[0], [ahead_mm]]) * axis
        flat = ends_mm[:, :2] / ends_mm[:, 2:].clip(min=1)
        ahead_px = rig.camera.focal_px * float(np.linalg.norm(flat[1] - flat[0]))
        heading = bar[0, :2] - bar[1, :2]
        point = bar[0, :2] + heading / (np.linalg.norm(heading) + 1e-9) * ahead_px
        seeds[index] = CoarseSeeds(bar, point, origin)
    return seeds


def origin_of(meets_mm: float | None) -> str:
    if meets_mm is None:
        return NO_PROBE
    if not np.isfinite(meets_mm):
        return PROBE_LOST if np.isnan(meets_mm) else PARALLEL
    return ON_PLANE if meets_mm >= 0 else THROUGH
