"""Fitting the part of a tracker's error that stays the same through a recording."""

import numpy as np
from scipy.optimize import least_squares

from surgvision.arrays import Array
from surgvision.geometry.bars import is_seen
from surgvision.geometry.rig import Rig, SteadyError, TrackedTool

_USUAL_ERROR = np.array([[5.0], [0.2]])  # mm at the tip, and radians
_USUAL_MISS_MM = 1.5
_HIDDEN_TIP_MM = 10.0
_FEWEST_SIGHTINGS = 4


def fit_steady_errors(rig: Rig, log_times_s: Array, seen: Array) -> list[SteadyError]:
    """`seen` is (n, tools, 2, 3): the bars found in the picture at these times."""
    return [_fit(rig, tool, log_times_s, seen[:, index]) for index, tool in enumerate(rig.tools)]


def _fit(rig: Rig, tool: TrackedTool, log_times_s: Array, seen: Array) -> SteadyError:
    poses = rig.camera_from_sensor(tool, log_times_s)
    logged = rig.project(tool, poses, SteadyError())
    length_px = np.linalg.norm(seen[:, 0, :2] - seen[:, 1, :2], axis=1)
    usable = is_seen(logged) & (
        length_px > 1.5 * seen[:, :, 2].sum(axis=1)
    )  # a stub has no direction
    if usable.sum() < _FEWEST_SIGHTINGS:
        return SteadyError()
    poses, seen = poses[usable], seen[usable]
    mm_per_px = tool.diameter_mm / 2 / logged[usable, :1, 2]

    def misses_mm(error: SteadyError) -> Array:
        """(n, 3): sideways at the tip, sideways at the base, and lengthways at the tip."""
        bars = rig.project(tool, poses, error)
        along = bars[:, 0, :2] - bars[:, 1, :2]
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        gaps = seen[..., :2] - bars[:, :1, :2]
        sideways = (gaps * along[:, None, ::-1] * [1, -1]).sum(axis=2)
        lengthways = (gaps[:, 0] * along).sum(axis=1)
        return np.nan_to_num(np.column_stack([sideways, lengthways]) * mm_per_px, nan=20.0)

    # A tool that ends well short of its logged tip is inside tissue. That is no error.
    counted = misses_mm(SteadyError()) > [-np.inf, -np.inf, -_HIDDEN_TIP_MM]

    def as_error(values: Array) -> SteadyError:
        return SteadyError(*(values.reshape(2, 2, 3) * _USUAL_ERROR))

    def residuals(values: Array) -> Array:
        misses = misses_mm(as_error(values))[counted] / _USUAL_MISS_MM
        # Neighbouring frames err alike, so many of them are worth no more than a few dozen.
        weight = min(1, 30 / len(seen)) ** 0.5
        return np.concatenate([np.arcsinh(misses) * weight, values])

    return as_error(least_squares(residuals, np.zeros(12), max_nfev=20, ftol=1e-4).x)
