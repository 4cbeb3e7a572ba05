"""From pixels back to directions in the camera's frame."""

import cv2
import numpy as np

from surgvision.arrays import Array
from surgvision.geometry.camera import Camera


def rays(camera: Camera, pixels: Array) -> Array:
    """(n, 3) with z = 1, from (n, 2)."""
    undistort = cv2.fisheye.undistortPoints if camera.model == "fisheye" else cv2.undistortPoints
    flat = undistort(np.array(pixels, float)[:, None], camera.matrix, camera.distortion)
    return np.column_stack([flat.reshape(-1, 2), np.ones(len(pixels))])
