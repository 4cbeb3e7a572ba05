"""A bar is a tool's outline reduced to two ends: [[x, y, radius] at the tip, the same at the base].

Arrays of bars have shape (..., 2, 3), in pixels, with NaN for a tool that is not in view.
"""

import numpy as np

from surgvision.arrays import Array, Size


def is_seen(bars: Array) -> Array:
    return np.asarray(np.isfinite(bars[..., 0, 0]))


def angle_deg(bars: Array) -> Array:
    towards_tip = bars[..., 0, :2] - bars[..., 1, :2]
    return np.asarray(np.degrees(np.arctan2(towards_tip[..., 1], towards_tip[..., 0])))


def is_elongated(bars: Array) -> Array:
    """A stub, no longer than one and a half widths, has no direction of its own."""
    length = np.linalg.norm(bars[..., 0, :2] - bars[..., 1, :2], axis=-1)
    return np.asarray(length > 1.5 * bars[..., 2].sum(axis=-1))


def tip_gaps(seen: Array, logged: Array) -> Array:
    """(..., 2) from a logged tip to the seen one. To end short is no gap: it may be inserted."""
    along = logged[..., 0, :2] - logged[..., 1, :2]
    along = along / (np.linalg.norm(along, axis=-1, keepdims=True) + 1e-9)
    gaps = seen[..., 0, :2] - logged[..., 0, :2]
    return np.asarray(gaps - (gaps * along).sum(axis=-1, keepdims=True).clip(max=0) * along)


def corners(bar: Array) -> Array:
    """(4, 2): one bar as a polygon."""
    ends, (x, y) = bar[:, :2], bar[0, :2] - bar[1, :2]
    across = bar[:, 2:] * [-y, x] / (np.hypot(x, y) + 1e-9)
    return np.concatenate([ends + across, (ends - across)[::-1]])


def rescale(bars: Array, size: Size, new_size: Size) -> Array:
    x, y = np.divide(new_size, size)
    centre = np.array([0.5, 0.5, 0])
    return np.asarray((bars + centre) * [x, y, (x * y) ** 0.5] - centre)


def pixel_grid(size: Size) -> Array:
    """(width · height, 2): every pixel's x and y, row by row."""
    return np.indices(size[::-1], dtype=np.float32)[::-1].reshape(2, -1).T


def outside_px(bars: Array, points: Array) -> Array:
    """(..., points): how far each point lies outside each bar; negative inside, inf if unseen."""
    ends = bars.astype(np.float32)[..., None]
    tip_x, tip_y, tip_radius = (ends[..., 0, value, :] for value in range(3))
    run_x, run_y, widening = (ends[..., 1, value, :] - ends[..., 0, value, :] for value in range(3))
    length = np.maximum(np.hypot(run_x, run_y), 1e-3)
    x, y = points[:, 0] - tip_x, points[:, 1] - tip_y
    along, across = (x * run_x + y * run_y) / length, np.abs(x * run_y - y * run_x) / length
    radius = tip_radius + widening * (along / length).clip(0, 1)
    # The tip is rounded off inside the bar, and the base runs on towards the handle.
    outside = np.hypot(across, np.maximum(tip_radius - along, 0)) - radius
    return np.asarray(np.where(np.isnan(outside), np.inf, outside))
