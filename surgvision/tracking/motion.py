"""Totals for each tool, gathered frame by frame."""

from dataclasses import dataclass, field

import numpy as np

from surgvision.arrays import Array

SMOOTHING_S = 0.2


@dataclass
class PathLength:
    """The length of a path through positions averaged over 0.2 s, so that jitter is not motion."""

    _length: float = 0.0
    _window: int = 0
    _points: list[Array] = field(default_factory=list)
    _previous: Array | None = None
    _has_points: bool = False

    def add(self, time_s: float, point: Array | None) -> None:
        """None is a gap: the way across it is not counted."""
        window = int(time_s / SMOOTHING_S + 1e-6)
        if point is None or window != self._window:
            self._close_window()
        if point is None:
            self._previous = None
        else:
            self._window, self._has_points = window, True
            self._points.append(point)

    def total(self) -> float | None:
        self._close_window()
        return round(self._length, 1) if self._has_points else None

    def _close_window(self) -> None:
        if self._points:
            middle = np.mean(self._points, axis=0)
            if self._previous is not None:
                self._length += float(np.linalg.norm(middle - self._previous))
            self._previous, self._points = middle, []


@dataclass
class ToolTotals:
    frames: int = 0
    time_in_view_s: float = 0.0
    confidence_sum: float = 0.0
    in_picture: PathLength = field(default_factory=PathLength)
    in_tracker: PathLength = field(default_factory=PathLength)

    def summary(self) -> dict[str, float | None]:
        return {
            "frames": self.frames,
            "time_in_view_s": round(self.time_in_view_s, 2),
            "path_px": self.in_picture.total(),
            "path_mm": self.in_tracker.total(),
            "confidence": round(self.confidence_sum / self.frames, 3) if self.frames else None,
        }
