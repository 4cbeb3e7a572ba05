"""Fitting the part of a tracker's error that stays the same through a recording."""

import numpy as np
from scipy.optimize import least_squares

from surgvision.arrays import Array
from surgvision.geometry.bars import is_elongated, is_seen
from surgvision.geometry.rig import Rig, SteadyError, TrackedTool, tip_and_axis

_USUAL_ERROR = np.array([[5.0], [0.2]])  # mm at the tip, and radians
_USUAL_MISS_MM, _DEPTH_MM = 1.5, 1.0
_SHORTEST_TOOL_MM = 5.0  # how much shorter than its calibration a tool may really be
_PLATEAU_MM, _PLATEAU_SHARE = 2.5, 0.3
_FEWEST_SIGHTINGS = 4


def fit_steady_errors(rig: Rig, log_times_s: Array, seen: Array) -> list[SteadyError]:
    """`seen` is (n, tools, 2, 3): the bars found in the picture at these times."""
    return [_fit(rig, tool, log_times_s, seen[:, index]) for index, tool in enumerate(rig.tools)]


def _fit(rig: Rig, tool: TrackedTool, log_times_s: Array, seen: Array) -> SteadyError:
    poses = rig.camera_from_sensor(tool, log_times_s)
    logged = rig.project(tool, poses, SteadyError())
    usable = is_seen(logged) & is_elongated(seen)
    if usable.sum() < _FEWEST_SIGHTINGS:
        return SteadyError()
    poses, seen = poses[usable], seen[usable]
    mm_per_px = tool.diameter_mm / 2 / logged[usable, :1, 2]
    tips_mm = tip_and_axis(tool, poses, SteadyError())[0]
    sight = tips_mm / np.linalg.norm(tips_mm, axis=1, keepdims=True)

    def misses_mm(error: SteadyError) -> Array:
        """(n, 3): sideways at the tip, sideways at the base, and lengthways at the tip."""
        bars = rig.project(tool, poses, error)
        along = bars[:, 0, :2] - bars[:, 1, :2]
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        gaps = seen[..., :2] - bars[:, :1, :2]
        sideways = (gaps * along[:, None, ::-1] * [1, -1]).sum(axis=2)
        lengthways = (gaps[:, 0] * along).sum(axis=1)
        return np.nan_to_num(np.column_stack([sideways, lengthways]) * mm_per_px, nan=20.0)

    counted = np.ones((len(seen), 3), bool)
    counted[:, 2] = _shows_its_tip(misses_mm(SteadyError())[:, 2])

    def as_error(values: Array) -> SteadyError:
        return SteadyError(*(values.reshape(2, 2, 3) * _USUAL_ERROR))

    def residuals(values: Array) -> Array:
        misses = misses_mm(as_error(values))[counted] / _USUAL_MISS_MM
        # Neighbouring frames err alike, so many of them are worth no more than a few dozen.
        weight = min(1, 30 / len(seen)) ** 0.5
        # One camera says little of depth, which must not soak up an error of another kind.
        deeper_mm = ((tip_and_axis(tool, poses, as_error(values))[0] - tips_mm) * sight).sum(axis=1)
        return np.concatenate([np.arcsinh(misses) * weight, values, [deeper_mm.mean() / _DEPTH_MM]])

    return as_error(least_squares(residuals, np.zeros(12), max_nfev=20, ftol=1e-4).x)


def _shows_its_tip(lengthways_mm: Array) -> Array:
    """A tool that ends short of its logged tip may be inside tissue, and that is no error.

    Only the frames where it reaches furthest can tell its length, and only if they agree: an
    error stays the same, where an insertion comes and goes.
    """
    furthest_mm = np.percentile(lengthways_mm, 90)
    plateau = lengthways_mm > max(furthest_mm - _PLATEAU_MM, -_SHORTEST_TOOL_MM)
    return np.asarray(plateau & (plateau.mean() >= _PLATEAU_SHARE or furthest_mm > 0))
