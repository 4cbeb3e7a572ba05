"""From the tracker's poses to where each tool lies in the picture."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from surgvision.arrays import Array
from surgvision.geometry.camera import Camera
from surgvision.geometry.poses import Sensor, invert

_SHAFT_MM = 400.0
_NEAREST_MM = 3.0


@dataclass(frozen=True)
class TrackedTool:
    name: str
    sensor: Sensor
    tip_mm: Array  # in the sensor's frame
    axis: Array  # unit, from handle to tip
    diameter_mm: float


@dataclass(frozen=True)
class SteadyError:
    """What to add to a tool's tip and axis.

    A wrong hand-eye or a distorted field stays put in the camera's frame, and a wrong tool
    calibration in the sensor's. Each row is a shift in mm and a change of the unit axis.
    """

    in_camera: Array = field(default_factory=lambda: np.zeros((2, 3)))
    in_sensor: Array = field(default_factory=lambda: np.zeros((2, 3)))


@dataclass(frozen=True)
class Rig:
    camera: Camera
    scope: Sensor
    camera_from_scope: Array
    tools: list[TrackedTool]

    def camera_from_tracker(self, log_times_s: Array) -> Array:
        return np.asarray(self.camera_from_scope @ invert(self.scope.poses_at(log_times_s)))

    def camera_from_sensor(self, tool: TrackedTool, log_times_s: Array) -> Array:
        return np.asarray(self.camera_from_tracker(log_times_s) @ tool.sensor.poses_at(log_times_s))

    def bars(self, log_times_s: Array, errors: list[SteadyError] | None = None) -> Array:
        """(times, tools, 2, 3): each tool as a bar (see `geometry.bars`), NaN if it is not seen."""
        bars = [
            self.project(tool, self.camera_from_sensor(tool, log_times_s), error)
            for tool, error in zip(
                self.tools, errors or [SteadyError()] * len(self.tools), strict=True
            )
        ]
        return np.stack(bars, axis=1)

    def project(self, tool: TrackedTool, camera_from_sensor: Array, error: SteadyError) -> Array:
        return self.bars_at(tool, *tip_and_axis(tool, camera_from_sensor, error))

    def bars_at(self, tool: TrackedTool, tip_mm: Array, axis: Array) -> Array:
        """(n, 2, 3) from (n, 3) tips and axes in the camera's frame."""
        ends_mm = (
            tip_mm[:, None] - self._visible_stretch_mm(tip_mm, axis)[..., None] * axis[:, None]
        )
        radius_px = self.camera.focal_px * tool.diameter_mm / 2 / ends_mm[..., 2:]
        return np.concatenate([self.camera.project(ends_mm), radius_px], axis=-1)

    def depth_in_view(self, points_mm: Array) -> Array:
        """(..., 5): positive for each side of the field of view that a point is inside."""
        return np.asarray(points_mm @ self._inward.T - [0, 0, 0, 0, _NEAREST_MM])

    @cached_property
    def _inward(self) -> Array:
        (left, top), (right, bottom) = self.camera.view_bounds
        return np.array([[1, 0, -left], [-1, 0, right], [0, 1, -top], [0, -1, bottom], [0, 0, 1]])

    def _visible_stretch_mm(self, tip_mm: Array, axis: Array) -> Array:
        """(n, 2): how far back from the tip the shaft enters and leaves the field of view."""
        depth, falling = self.depth_in_view(tip_mm), axis @ self._inward.T
        falling = np.where(np.abs(falling) < 1e-12, 1e-12, falling)
        crossing = depth / falling
        enter = np.where(falling < 0, crossing, 0).max(axis=1).clip(min=0)
        leave = np.where(falling < 0, _SHAFT_MM, crossing).min(axis=1).clip(max=_SHAFT_MM)
        return np.where((enter < leave)[:, None], np.stack([enter, leave], axis=1), np.nan)


def tip_and_axis(tool: TrackedTool, from_sensor: Array, error: SteadyError) -> tuple[Array, Array]:
    rotation = from_sensor[:, :3, :3]
    tip_mm = (
        rotation @ (tool.tip_mm + error.in_sensor[0]) + from_sensor[:, :3, 3] + error.in_camera[0]
    )
    axis = rotation @ (tool.axis + error.in_sensor[1]) + error.in_camera[1]
    return tip_mm, axis / np.linalg.norm(axis, axis=1, keepdims=True)
