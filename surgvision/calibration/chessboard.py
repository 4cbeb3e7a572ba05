"""Finding a chessboard's corners in a video."""

from collections.abc import Iterator

import cv2
import numpy as np

from surgvision.arrays import Array, Size
from surgvision.formats.frames import resize
from surgvision.formats.video import Video
from surgvision.progress import Stage

_MOST_FRAMES, _SEARCH_WIDTH = 80, 960


def board_points_mm(corners: Size, square_mm: float) -> Array:
    rows, columns = np.indices(corners[::-1]).reshape(2, -1)
    return np.column_stack([columns, rows, np.zeros_like(rows)]) * float(square_mm)


def sightings(video: Video, corners: Size, stage: Stage) -> Iterator[tuple[float, Array]]:
    """The time and the corners, for those of some evenly spread frames that show them all."""
    step = len(video) // _MOST_FRAMES + 1
    for frame in stage.over(video.frames(), len(video)):
        if frame.index % step == 0:
            grey = cv2.cvtColor(frame.pixels(frame.size), cv2.COLOR_RGB2GRAY)
            if (pixels := _find(grey, corners)) is not None:
                yield frame.time_s, pixels


def _find(grey: Array, corners: Size) -> Array | None:
    shrink = max(1, grey.shape[1] // _SEARCH_WIDTH)
    small = resize(grey, (grey.shape[1] // shrink, grey.shape[0] // shrink))
    is_found, found = cv2.findChessboardCornersSB(small, corners)
    if not is_found:
        return None
    grid = (found.reshape(*corners[::-1], 2) + 0.5) * shrink - 0.5
    reach = max(2, int(np.linalg.norm(np.diff(grid, axis=1), axis=-1).min() / 4))
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 30, 0.01)
    refined = cv2.cornerSubPix(grey, grid.reshape(-1, 1, 2), (reach, reach), (-1, -1), stop)
    return _from_the_dark_corner(refined.reshape(grid.shape), grey).reshape(-1, 2).astype(float)


def _from_the_dark_corner(grid: Array, grey: Array) -> Array:
    """The detector may start at any corner, and the hand-eye needs the same one in every view."""
    (ax, ay), (bx, by) = grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]
    grid = grid if ax * by > ay * bx else grid[::-1]
    x, y = ((grid[:-1, :-1] + grid[1:, 1:]) / 2).round().astype(int).transpose(2, 0, 1)
    is_like_the_first = np.indices(x.shape).sum(axis=0) % 2 == 0
    shades = grey[y, x]
    is_dark = shades[is_like_the_first].mean() < shades[~is_like_the_first].mean()
    return grid if is_dark else grid[::-1, ::-1]
