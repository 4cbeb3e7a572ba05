"""`calibrate-camera`: the lens and the hand-eye transform, from a tracked chessboard video."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from surgvision.arrays import Array
from surgvision.calibration.chessboard import board_points_mm, sightings
from surgvision.calibration.options import BoardOptions
from surgvision.calibration.solvers import find_offset_s, fit_hand_eye, fit_lens
from surgvision.errors import InputError
from surgvision.formats.camera_file import write_camera
from surgvision.formats.mapping import Mapping
from surgvision.formats.scikit_surgery import is_calibration_folder, read_views
from surgvision.formats.tracker_log import read_log
from surgvision.formats.transform import write_transform
from surgvision.formats.video import Video
from surgvision.geometry.board import View, residual_px
from surgvision.geometry.camera import Camera
from surgvision.geometry.poses import invert
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress

CAMERA, HAND_EYE = "camera.yml", "handeye.txt"
_FEWEST_VIEWS, _LARGEST_NUDGE_S = 6, 0.1
PosesAt = Callable[[Array], Array]


def calibrate_scope(
    source: Path,
    out: Path,
    options: BoardOptions,
    progress: Progress = SILENT,
    *,
    log: Path | None = None,
    mapping: Mapping | None = None,
) -> dict[str, Any]:
    """`source` is a video, or scikit-surgery's folder of views. Returns the report.

    A video without a log gives the lens alone.
    """
    with new_folder(out) as folder:
        if is_calibration_folder(source):
            facts = _from_views(source, folder, options)
        else:
            poses_at = _tracking(log, mapping, options) if log else None
            facts = _from_video(Video(source), poses_at, folder, options, progress)
        return write_report(folder, "calibration", facts | {"options": options.model_dump()})


def _from_views(source: Path, folder: Path, options: BoardOptions) -> dict[str, Any]:
    if options.size is None:
        raise InputError(f"{source.name} does not say how large its pictures were. Give the size.")
    views = read_views(source)
    _require_enough(len(views), f"{source.name} has")
    camera, seen, facts = _lens(views, options.size, folder, options)
    return facts | _hand_eye(lambda _: views, camera, seen, folder)[0]


def _from_video(
    video: Video, poses_at: PosesAt | None, folder: Path, options: BoardOptions, progress: Progress
) -> dict[str, Any]:
    if not (options.corners and options.square_mm and min(options.corners) >= 3):
        raise InputError("Give the board's inner corners, 3 or more each way, and a square's side.")
    if poses_at and sum(options.corners) % 2 == 0:
        raise InputError(
            "This board looks the same when turned half round, so it cannot give a hand-eye. "
            "Use one with an odd and an even count of inner corners, such as 9 by 6."
        )
    found = list(sightings(video, options.corners, progress.stage("Finding the board", 0, 0.9)))
    across, down = options.corners
    _require_enough(len(found), f"{video.path.name} shows all {across}×{down} inner corners in")
    points_mm = board_points_mm(options.corners, options.square_mm)
    views = [View(points_mm, pixels, np.eye(4)) for _, pixels in found]
    progress.advance("Solving", 0.9)
    camera, seen, facts = _lens(views, video.size, folder, options)
    if poses_at is None:
        return facts
    times_s, given_s = np.array([time_s for time_s, _ in found]), options.clock_offset_s
    offset_s = find_offset_s(poses_at, times_s, seen) if given_s is None else given_s
    reach_s = _LARGEST_NUDGE_S if given_s is None else 0
    around = [poses_at(times_s + offset_s + each)[:, 0, 0] for each in (-reach_s, 0, reach_s)]
    kept = np.flatnonzero(np.isfinite(around).all(axis=0))
    _require_enough(len(kept), "The log has a valid pose for")

    def views_at(nudge_s: float) -> list[View]:
        poses = poses_at(times_s[kept] + offset_s + np.clip(nudge_s, -reach_s, reach_s))
        return [
            replace(views[at], scope_from_holder=pose) for at, pose in zip(kept, poses, strict=True)
        ]

    more, nudge_s = _hand_eye(views_at, camera, seen[kept], folder)
    offset_s += float(np.clip(nudge_s, -reach_s, reach_s))
    return facts | more | {"clock_offset_s": round(offset_s, 3)}


def _tracking(path: Path, mapping: Mapping | None, options: BoardOptions) -> PosesAt:
    """scope_from_holder at any times of the log."""
    if not options.scope:
        raise InputError(f"Name the sensor of {path.name} that is on the scope.")
    log = read_log(path, mapping)
    scope, board = log.sensor(options.scope), log.sensor(options.board) if options.board else None
    return lambda at_s: (
        invert(scope.poses_at(at_s)) @ (board.poses_at(at_s) if board else np.eye(4))
    )


def _lens(
    views: list[View], size: tuple[int, int], folder: Path, options: BoardOptions
) -> tuple[Camera, Array, dict[str, Any]]:
    camera, seen, residual = fit_lens(views, size, options.fisheye)
    write_camera(folder / CAMERA, camera)
    return camera, seen, {"views": len(views), "camera_residual_px": round(residual, 3)}


def _hand_eye(
    views_at: Callable[[float], Sequence[View]], camera: Camera, seen: Array, folder: Path
) -> tuple[dict[str, Any], float]:
    camera_from_scope, holder_from_board, nudge_s = fit_hand_eye(views_at, camera, seen)
    write_transform(folder / HAND_EYE, camera_from_scope)
    residual = residual_px(views_at(nudge_s), camera, camera_from_scope, holder_from_board)
    return {"hand_eye_residual_px": round(residual, 3)}, nudge_s


def _require_enough(count: int, subject: str) -> None:
    if count < _FEWEST_VIEWS:
        raise InputError(f"{subject} {count} views, and a calibration needs {_FEWEST_VIEWS}.")
