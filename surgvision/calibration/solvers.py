"""The lens and the hand-eye transform from views of a board, on OpenCV's solvers."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from surgvision.arrays import Array, Size
from surgvision.calibration.motion import require_tilts
from surgvision.errors import InputError
from surgvision.geometry.board import View, misses_px
from surgvision.geometry.camera import Camera
from surgvision.geometry.poses import invert, rigid

_ADVICE = "Film the board from several sides, tilting the scope by 20° or more each way."
_FARTHEST_OFFSET_S, _OFFSET_STEP_S = 60.0, 0.04


def fit_lens(views: Sequence[View], size: Size, fisheye: bool) -> tuple[Camera, Array, float]:
    """The camera, camera_from_board in each view, and the residual in pixels."""
    points = [view.points_mm[None].astype(np.float32) for view in views]
    pixels = [view.pixels[None].astype(np.float32) for view in views]
    start = np.zeros((3, 3))
    try:
        if fisheye:
            flags = cv2.fisheye.CALIB_RECOMPUTE_EXTRINSIC | cv2.fisheye.CALIB_FIX_SKEW
            fit = cv2.fisheye.calibrate(points, pixels, size, start, np.zeros(4), flags=flags)
        else:  # a free k3 swings wildly outside the part of the picture that the board covered
            fit = cv2.calibrateCamera(
                points, pixels, size, start, np.zeros(5), flags=cv2.CALIB_FIX_K3
            )
    except cv2.error:
        raise InputError(f"These views of the board do not determine the lens. {_ADVICE}") from None
    residual_px, matrix, distortion, turns, shifts = fit
    poses = _rigid(np.hstack([np.reshape(turns, (-1, 3)), np.reshape(shifts, (-1, 3))]))
    require_tilts(poses, _ADVICE)
    camera = Camera("fisheye" if fisheye else "pinhole", matrix, distortion.ravel(), size)
    return camera, poses, float(residual_px)


def fit_hand_eye(
    views_at: Callable[[float], Sequence[View]], camera: Camera, camera_from_board: Array
) -> tuple[Array, Array, float]:
    """camera_from_scope, holder_from_board, and the nudge to the clock that suits them best.

    OpenCV's closed form starts a search for the least error in the picture.
    """
    holder_from_scope = invert(np.stack([view.scope_from_holder for view in views_at(0)]))
    require_tilts(holder_from_scope, f"Check that it is the scope's sensor. {_ADVICE}")
    rotation, shift = cv2.calibrateHandEye(
        *_parts(holder_from_scope), *_parts(camera_from_board), method=cv2.CALIB_HAND_EYE_PARK
    )
    if not np.isfinite(rotation).all():
        raise InputError(
            "The log does not move as the video does. Check that they belong together."
        )
    scope_from_camera = rigid(rotation, shift.ravel())
    holder_from_board = holder_from_scope[0] @ scope_from_camera @ camera_from_board[0]

    def unpack(changes: Array) -> tuple[Array, Array, float]:
        first, second = _rigid(changes[:12].reshape(2, 6))
        return first @ invert(scope_from_camera), holder_from_board @ second, float(changes[12])

    def misses(changes: Array) -> Array:
        camera_from_scope, board, nudge_s = unpack(changes)
        found = misses_px(views_at(nudge_s), camera, camera_from_scope, board)
        return np.nan_to_num(found.ravel(), nan=max(camera.size or [0]))

    return unpack(least_squares(misses, np.zeros(13), x_scale="jac", max_nfev=100).x)


def find_offset_s(poses_at: Callable[[Array], Array], times_s: Array, seen: Array) -> float:
    """Between two views, the scope and the camera turn by one angle, whatever the hand-eye is."""
    offsets_s = np.arange(-_FARTHEST_OFFSET_S, _FARTHEST_OFFSET_S, _OFFSET_STEP_S)
    logged = poses_at((offsets_s[:, None] + times_s).ravel()).reshape(len(offsets_s), -1, 4, 4)
    errors = np.abs(_angles(logged) - _angles(seen))
    known = np.isfinite(errors).sum(axis=1)
    if known.max() < 3:
        raise InputError("The log has too few valid poses while the board is in view.")
    costs = np.where(known >= 0.6 * known.max(), np.nansum(errors, axis=1) / known.clip(1), np.inf)
    return float(offsets_s[costs.argmin()])


def _angles(poses: Array) -> Array:
    rotations = poses[..., :3, :3]
    traces = (rotations[..., 2:, :, :] * rotations[..., :-2, :, :]).sum(axis=(-1, -2))
    return np.asarray(np.arccos(((traces - 1) / 2).clip(-1, 1)))


def _rigid(turns_and_shifts: Array) -> Array:
    return rigid(Rotation.from_rotvec(turns_and_shifts[:, :3]).as_matrix(), turns_and_shifts[:, 3:])


def _parts(poses: Array) -> tuple[list[Array], list[Array]]:
    return list(poses[:, :3, :3].copy()), list(poses[:, :3, 3:].copy())
