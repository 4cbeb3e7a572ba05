"""The lit part of the picture. Tools come in over its edge."""

import cv2
import numpy as np

from surgvision.arrays import Array, Image

_STRIDE = 4
_BLACK = 24


class View:
    def __init__(self, image: Image) -> None:
        height, width = image.shape[:2]
        lit = (image[::_STRIDE, ::_STRIDE, 0] > _BLACK).view(np.uint8)
        outlines = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        # The hull, so that a black shaft does not count as a notch in the edge.
        inside = np.zeros((lit.shape[0] + 2, lit.shape[1] + 2), np.uint8)
        if large := [outline for outline in outlines if cv2.contourArea(outline) > lit.size / 100]:
            cv2.fillConvexPoly(inside, cv2.convexHull(np.concatenate(large)) + 1, 1)
        self._depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)[1:-1, 1:-1] * _STRIDE
        self.centre = np.array([width, height]) / 2
        self._size = (width, height)
        self.diagonal = float(np.hypot(width, height))

    def depth(self, points: Array) -> Array:
        """How many pixels inside the edge each of (n, 2) points lies."""
        cells = points.astype(int) // _STRIDE
        return np.asarray(self._depth[cells[:, 1], cells[:, 0]])

    def lit(self) -> Array:
        """(height, width): True inside the edge."""
        return np.asarray(cv2.resize(self._depth, self._size) > _STRIDE / 2)
