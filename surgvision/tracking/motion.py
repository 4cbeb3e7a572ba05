"""How each tool moves: the measures that studies of surgical skill use."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from surgvision.arrays import Array

SMOOTHING_S = 0.2
IDLE_MM_S = 5.0
IDLE_DIAGONALS_S = 0.04  # of the picture: about 5 mm a second in a usual view
_LONGEST_STEP_S = 0.5  # frames further apart than this say nothing of the way between them


class Trace:
    """A tip's positions averaged over 0.2 s, so that jitter is not motion."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._rows = array("d")  # window, stretch without a gap, time, position
        self._window, self._stretch = 0, 0
        self._samples: list[tuple[float, ...]] = []
        self._time_s = -math.inf

    def add(self, time_s: float, point: Array | None) -> None:
        """None is a gap: the way across it is not counted."""
        window = int(time_s / SMOOTHING_S + 1e-6)
        is_gap = point is None or time_s - self._time_s > _LONGEST_STEP_S
        if is_gap or window != self._window:
            self._close_window()
        self._stretch += is_gap
        if point is not None:
            self._window, self._time_s = window, time_s
            self._samples.append((time_s, *point.tolist()))

    def motion(self) -> "Motion":
        self._close_window()
        rows = np.array(self._rows).reshape(-1, 3 + self._dimensions)
        return Motion(rows[:, 0].astype(int), rows[:, 1], rows[:, 2], rows[:, 3:])

    def _close_window(self) -> None:
        if self._samples:
            means = (sum(values) / len(values) for values in zip(*self._samples, strict=True))
            self._rows.extend((self._window, self._stretch, *means))
            self._samples = []


@dataclass(frozen=True)
class Motion:
    windows: Array
    stretches: Array
    times_s: Array
    points: Array

    def derivative(self, order: int) -> tuple[Array, Array, Array]:
        """Its size, the seconds that each value stands for, and their windows. None spans a gap."""
        values, times_s = self.points, self.times_s
        for _ in range(order):
            steps_s = np.diff(times_s).clip(min=1e-6)
            values, times_s = np.diff(values, axis=0) / steps_s[:, None], times_s[1:] - steps_s / 2
        unbroken = self.stretches[order:] == self.stretches[: len(values)]
        sizes = np.linalg.norm(values, axis=1)
        return sizes[unbroken], steps_s[unbroken], self.windows[order:][unbroken]

    def metrics(self, idle_speed: float, duration_s: float) -> dict[str, float | None] | None:
        """In the points' own unit, and seconds. None if the tip was never followed."""
        speeds, steps_s, _ = self.derivative(1)
        if not len(speeds):
            return None
        path, followed_s = speeds @ steps_s, steps_s.sum()
        jerks, jerk_steps_s, _ = self.derivative(3)
        effort = jerks**2 @ jerk_steps_s
        found = {
            "coverage": min(1, followed_s / max(duration_s - SMOOTHING_S, 1e-9)),
            "path": path,
            "mean_speed": path / followed_s,
            "peak_speed": np.percentile(speeds, 95),
            "rms_jerk": math.sqrt(effort / jerk_steps_s.sum()) if len(jerks) else None,
            # The log dimensionless jerk: nearer to zero is smoother.
            "smoothness": -math.log(jerk_steps_s.sum() ** 3 * effort / speeds.max() ** 2)
            if effort > 1e-9
            else None,
            "idle_s": steps_s[speeds < idle_speed].sum(),
            "extent": _hull_size(self.points),
        }
        return {name: _rounded(value) for name, value in found.items()}


def both_hands(motions: Sequence[Motion], idle_speed: float) -> dict[str, Any] | None:
    """How the two tools that travel furthest share the work, while both are followed."""
    steps = [motion.derivative(1) for motion in motions]
    tools = sorted(np.argsort([-(speeds @ steps_s) for speeds, steps_s, _ in steps])[:2].tolist())
    if len(tools) < 2:
        return None
    (first, steps_s, windows), (second, _, other_windows) = (steps[tool] for tool in tools)
    _, here, there = np.intersect1d(windows, other_windows, return_indices=True)
    if len(here) < 3:
        return None
    speeds, steps_s = np.stack([first[here], second[there]]), steps_s[here]
    moving, paths = speeds >= idle_speed, speeds @ steps_s
    either_s = steps_s[moving.any(axis=0)].sum()
    return {
        "tools": tools,
        "together_s": _rounded(steps_s.sum()),
        "both_moving": _rounded(steps_s[moving.all(axis=0)].sum() / either_s) if either_s else None,
        "balance": _rounded(paths.min() / paths.max()) if either_s else None,
        "speed_correlation": _rounded(np.corrcoef(speeds)[0, 1])
        if speeds.std(axis=1).min() > 1e-9
        else None,
    }


def _hull_size(points: Array) -> float:
    """A volume in space, and an area in the picture."""
    try:
        return float(ConvexHull(points).volume)
    except (QhullError, ValueError):  # too few points, or all in a line
        return 0.0


def _rounded(value: Any) -> float | None:
    return None if value is None else round(float(value), 3)
