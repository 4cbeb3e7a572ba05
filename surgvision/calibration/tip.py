"""A tool's tip in the frame of its sensor, from a pivot or from the touch of a stylus."""

from pathlib import Path
from typing import Any

import numpy as np

from surgvision.arrays import Array
from surgvision.calibration.motion import require_tilts
from surgvision.calibration.options import TipOptions
from surgvision.errors import InputError
from surgvision.formats.mapping import Mapping
from surgvision.formats.scikit_surgery import read_poses
from surgvision.formats.suffixes import SLICER_TRANSFORM_SUFFIXES
from surgvision.formats.tracker_log import read_log
from surgvision.formats.transform import read_transform
from surgvision.geometry.poses import Sensor, TrackerLog, invert

_FEWEST_POSES = 5


def calibrate_tip(
    source: Path, options: TipOptions = TipOptions(), mapping: Mapping | None = None
) -> dict[str, Any]:
    """`source` is a log, a folder with a 4×4 for each pose of a pivot, or Slicer's own result.

    The residual is the root mean square over the coordinates.
    """
    if source.suffix.lower() in SLICER_TRANSFORM_SUFFIXES:
        return {"method": "transform", "tip_mm": read_transform(source)[:3, 3].round(3).tolist()}
    if source.is_dir():
        if options.stylus:
            raise InputError(f"{source.name} holds one sensor's poses. A stylus needs a log.")
        poses = read_poses(source)
    else:
        log = read_log(source, mapping)
        tool = _tool(log, options.sensor)
        poses = tool.poses_at(tool.times_s)
        if options.stylus:
            poses = invert(poses) @ log.sensor(options.stylus).poses_at(tool.times_s)
    poses = poses[np.isfinite(poses[:, 0, 0])]
    if len(poses) < _FEWEST_POSES:
        raise InputError(f"{source.name} has {len(poses)} valid poses. Record for a few seconds.")
    tip_mm, misses_mm = _touch(poses, options.stylus_tip_mm) if options.stylus else _pivot(poses)
    return {
        "method": "stylus" if options.stylus else "pivot",
        "tip_mm": tip_mm.round(3).tolist(),
        "residual_mm": round(float(np.sqrt(np.mean(misses_mm**2))), 3),
        "poses": len(poses),
    }


def _tool(log: TrackerLog, name: str) -> Sensor:
    if not name and len(log.sensors) > 1:
        names = ", ".join(f"“{sensor.name}”" for sensor in log.sensors)
        raise InputError(f"{log.name} has several sensors. Name the tool's: {names}.")
    return log.sensor(name) if name else log.sensors[0]


def _pivot(poses: Array) -> tuple[Array, Array]:
    """Least squares for the point that stays put: rotation · tip + position = pivot."""
    require_tilts(poses, "Swing the tool in a wide cone, with its tip held still.")
    unknowns = np.hstack([poses[:, :3, :3].reshape(-1, 3), -np.tile(np.eye(3), (len(poses), 1))])
    positions_mm = poses[:, :3, 3].ravel()
    tip_and_pivot = np.linalg.lstsq(unknowns, -positions_mm)[0]
    return tip_and_pivot[:3], unknowns @ tip_and_pivot + positions_mm


def _touch(tool_from_stylus: Array, stylus_tip_mm: Any) -> tuple[Array, Array]:
    """The median, which the moments of reaching and leaving the tip do not move."""
    touches_mm = tool_from_stylus[:, :3] @ [*stylus_tip_mm, 1]
    tip_mm = np.median(touches_mm, axis=0)
    return tip_mm, touches_mm - tip_mm
