"""The image plane of a tracked ultrasound probe, and where a tool's line meets it."""

from dataclasses import dataclass

import numpy as np

from surgvision.arrays import Array
from surgvision.geometry.poses import Sensor
from surgvision.geometry.rig import Rig

# Within this of parallel, a tracker's few degrees of error move the meeting point by centimetres.
LEAST_ANGLE_DEG = 10.0
_DRAWN_MM = np.array([[-20, 0], [20, 0], [20, 40], [-20, 40]])  # the file gives no extent


@dataclass(frozen=True)
class TrackedProbe:
    sensor: Sensor
    probe_from_image: Array  # the image lies in z = 0, with y its depth

    def camera_from_image(self, rig: Rig, log_times_s: Array) -> Array:
        camera_from_probe = rig.camera_from_tracker(log_times_s) @ self.sensor.poses_at(log_times_s)
        return np.asarray(camera_from_probe @ self.probe_from_image)


def distance_to_plane_mm(tip_mm: Array, axis: Array, camera_from_image: Array) -> Array:
    """(n,): how far ahead of each tip its line meets the plane.

    Negative once the tip is through, infinite if nearly parallel, and NaN in a dropout.
    """
    normal = _unit(np.cross(camera_from_image[:, :3, 0], camera_from_image[:, :3, 1]))
    steepness = (normal * axis).sum(axis=1)
    is_parallel = np.abs(steepness) < np.sin(np.radians(LEAST_ANGLE_DEG))
    gap_mm = (normal * (camera_from_image[:, :3, 3] - tip_mm)).sum(axis=1)
    return np.where(is_parallel, np.inf, gap_mm / np.where(is_parallel, 1, steepness))


def plane_outlines(rig: Rig, camera_from_image: Array) -> Array:
    """(n, points, 2): a 40 mm square of the plane in pixels, NaN where it is out of view."""
    rim = np.concatenate(np.linspace(_DRAWN_MM, np.roll(_DRAWN_MM, -1, 0), 8, False, axis=1))
    directions = _unit(camera_from_image[:, :3, :2].swapaxes(1, 2))  # its scale may be mm a pixel
    return pixels_in_view(rig, camera_from_image[:, None, :3, 3] + rim @ directions)


def pixels_in_view(rig: Rig, points_mm: Array) -> Array:
    """NaN outside the field of view, from where distortion could fold a point back in."""
    is_inside = (rig.depth_in_view(points_mm) > 0).all(axis=-1, keepdims=True)
    return rig.camera.project(np.where(is_inside, points_mm, np.nan))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
