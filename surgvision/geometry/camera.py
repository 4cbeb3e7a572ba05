"""The endoscope's lens."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from surgvision.arrays import Array, Size


@dataclass(frozen=True)
class Camera:
    model: Literal["pinhole", "fisheye"]
    matrix: Array
    distortion: Array
    size: Size | None  # of the pictures it was calibrated on, where the file says

    def resized(self, size: Size) -> "Camera":
        scale = np.divide(size, self.size or size)
        matrix = self.matrix.copy()
        matrix[:2] *= scale[:, None]
        matrix[:2, 2] += (scale - 1) / 2  # pixel centres, not corners, are whole numbers
        return replace(self, matrix=matrix, size=size)

    @property
    def focal_px(self) -> float:
        return float(np.sqrt(self.matrix[0, 0] * self.matrix[1, 1]))

    def project(self, points_mm: Array) -> Array:
        """(..., 3) in the camera's frame to (..., 2) pixels."""
        known = np.isfinite(points_mm).all(axis=-1)
        pixels = np.full((*points_mm.shape[:-1], 2), np.nan)
        if known.any():
            project = cv2.fisheye.projectPoints if self.model == "fisheye" else cv2.projectPoints
            still, points = np.zeros(3), points_mm[known].astype(float)[:, None]
            pixels[known] = project(points, still, still, self.matrix, self.distortion)[0][:, 0]
        return pixels

    @cached_property
    def view_bounds(self) -> Array:
        """[[left, top], [right, bottom]] in x/z and y/z: the rays that can reach the picture.

        Found by walking outwards, since a distortion polynomial folds far rays back inside.
        """
        assert self.size is not None
        reach = np.tan(np.radians(np.linspace(0, 80, 321)))
        turn = np.radians(np.arange(0, 360, 2))
        rays = reach[:, None, None] * np.stack([np.cos(turn), np.sin(turn)], axis=-1)
        pixels = self.project(np.concatenate([rays, np.ones_like(rays[..., :1])], axis=-1))
        radius = np.linalg.norm(pixels - pixels[0], axis=-1)
        inside = ((pixels >= 0) & (pixels < self.size)).all(axis=-1)
        unfolded = np.diff(radius, axis=0, prepend=-1) > 0
        seen = np.logical_and.accumulate(inside & unfolded)
        seen[1:] |= seen[:-1] & unfolded[1:]
        return np.array([rays[seen].min(axis=0), rays[seen].max(axis=0)])
