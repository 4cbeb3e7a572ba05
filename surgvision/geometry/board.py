"""Views of a calibration board from a tracked camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surgvision.arrays import Array
from surgvision.geometry.camera import Camera


@dataclass(frozen=True)
class View:
    points_mm: Array  # (n, 3) on the board
    pixels: Array  # (n, 2) where they were seen
    scope_from_holder: Array  # the holder is the board's sensor, or the tracker if it has none


def misses_px(
    views: Sequence[View], camera: Camera, camera_from_scope: Array, holder_from_board: Array
) -> Array:
    """(n, 2): from each point as it was seen, to where the tracker and the calibration put it."""
    poses = [camera_from_scope @ view.scope_from_holder @ holder_from_board for view in views]
    points_mm = [
        view.points_mm @ pose[:3, :3].T + pose[:3, 3]
        for view, pose in zip(views, poses, strict=True)
    ]
    return np.asarray(
        camera.project(np.vstack(points_mm)) - np.vstack([view.pixels for view in views])
    )


def residual_px(
    views: Sequence[View], camera: Camera, camera_from_scope: Array, holder_from_board: Array
) -> float:
    """The root mean square of the distances."""
    misses = misses_px(views, camera, camera_from_scope, holder_from_board)
    return float(np.sqrt((misses**2).sum(axis=1).mean()))
