"""Completing a shaft where it leaves the picture."""

import cv2
import numpy as np

from surgvision.arrays import Array
from surgvision.tracking.view import View

_REACHES_EDGE = 0.75  # shaft widths: a base further inside than this is hidden, not just dark
_FEWEST_SECTIONS = 8


def run_to_edge(probability: Array, heading: Array, view: View) -> Array:
    """Continues a shaft's two sides in straight lines to the edge of the view.

    The light falls off towards the edge, where an outline then rounds off a dark shaft.
    `heading` points roughly from handle to tip.
    """
    points = np.argwhere(probability > 127)[:, ::-1].astype(np.float32)
    if len(points) < 50:
        return probability
    axis, centre = cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01).reshape(2, 2)
    frame = np.array([axis, [-axis[1], axis[0]]]) * np.sign(axis @ heading + 1e-9)
    along, across = frame @ (points - centre).T
    sections = (along - along.min()).astype(int)
    width = float(np.percentile(np.bincount(sections), 75))
    if view.depth(points[sections < width / 2]).min() > _REACHES_EDGE * width:
        return probability
    sides = np.array([[np.inf], [-np.inf]]).repeat(sections.max() + 1, axis=1)
    np.minimum.at(sides[0], sections, across)
    np.maximum.at(sides[1], sections, across)
    # Past the rounded end, and short of the jaws.
    straight = np.arange(int(0.7 * width), int(min(2.5 * width, 0.6 * sections.max())))
    straight = straight[np.isfinite(sides[0, straight])]
    if len(straight) < _FEWEST_SECTIONS:
        return probability
    reach = np.array([-2 * width, straight[len(straight) // 2]])
    lines = [np.polyfit(straight, side[straight], 1) for side in sides]
    if max(abs(slope) for slope, _ in lines) > 0.25:  # the picture's edge, or no shaft
        return probability
    low, high = (np.column_stack([reach + along.min(), np.polyval(line, reach)]) for line in lines)
    corners = np.concatenate([low, high[::-1]]) @ frame + centre
    shaft = np.zeros_like(probability)
    cv2.fillConvexPoly(shaft, np.rint(16 * corners).astype(np.int32), 255, shift=4)
    return np.asarray(np.maximum(probability, shaft * view.lit()))
