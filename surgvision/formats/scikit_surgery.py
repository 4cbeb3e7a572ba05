"""The folders of text files that scikit-surgery saves: tracked views of a board, and poses."""

from pathlib import Path
from typing import Any

import numpy as np

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.camera_file import read_camera
from surgvision.formats.number_rows import read_number_rows
from surgvision.formats.transform import read_transform
from surgvision.geometry.board import View, residual_px
from surgvision.geometry.poses import invert


def is_calibration_folder(folder: Path) -> bool:
    return any(folder.glob("*device_tracking.*.txt"))


def read_views(folder: Path) -> list[View]:
    """Of a stereo pair, the left camera's."""
    numbers = sorted({path.suffixes[-2] for path in folder.glob("*device_tracking.*.txt")})
    views = []
    for number in numbers:
        scope, holder = (
            read_transform(_file(folder, f"{name}{number}"))
            for name in ("device_tracking", "calib_obj_tracking")
        )
        points_mm = _points(_file(folder, f"object_points{number}"), 3)
        pixels = _points(_file(folder, f"image_points{number}"), 2)
        if len(pixels) != len(points_mm):
            raise InputError(f"{folder.name}: view {number[1:]} has unpaired points.")
        views.append(View(points_mm, pixels, invert(scope) @ holder))
    return views


def stored_residual(folder: Path) -> dict[str, Any]:
    """How well the calibration in the folder explains the views beside it."""
    views, camera = read_views(folder), read_camera(_file(folder, "intrinsics"))
    transforms = (read_transform(_file(folder, name)) for name in ("handeye", "pattern2marker"))
    return {"views": len(views), "residual_px": round(residual_px(views, camera, *transforms), 3)}


def read_poses(folder: Path) -> Array:
    """(n, 4, 4), from one file each."""
    if not (paths := sorted(folder.glob("[!.]*.txt"))):
        raise InputError(f"{folder.name} holds no poses. Give a 4×4 in a .txt file for each.")
    return np.stack([read_transform(path) for path in paths])


def _file(folder: Path, ending: str) -> Path:
    paths = [path for path in folder.glob(f"[!.]*{ending}.txt") if ".right." not in path.name]
    if len(paths) != 1:
        raise InputError(f"{folder.name} has {len(paths)} files that end in {ending}.txt, not one.")
    return paths[0]


def _points(path: Path, width: int) -> Array:
    rows = read_number_rows(path, width)
    if len(rows) < 4 or any(len(row) != width for row in rows):
        raise InputError(f"{path.name} is not four or more rows of {width} numbers.")
    return np.array(rows)
