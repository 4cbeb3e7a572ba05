"""A transform: four rows of four numbers, or a file from 3D Slicer."""

from pathlib import Path

import numpy as np

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.itk import is_itk, read_itk
from surgvision.formats.number_rows import read_number_rows
from surgvision.geometry.poses import is_rotation


def read_transform(path: Path, *, rigid: bool = True) -> Array:
    """4×4, in mm. One that leads from an image's pixels is not `rigid`."""
    matrix = read_itk(path) if is_itk(path) else _read_rows(path)
    if not np.isfinite(matrix).all() or (rigid and not is_rotation(matrix[:3, :3])):
        raise InputError(
            f"{path.name}: the top left 3×3 is not a rotation. Check the numbers for a slip, "
            "a scale or a mirror."
        )
    return matrix


def write_transform(path: Path, matrix: Array) -> None:
    np.savetxt(path, matrix, "%.8f")


def _read_rows(path: Path) -> Array:
    rows = read_number_rows(path, 4)
    if [len(row) for row in rows] not in ([4] * 4, [16]):
        found = sum(map(len, rows))
        raise InputError(
            f"{path.name} is not a 4×4 transform: it has {found} numbers in {len(rows)} rows. "
            "Give four rows of four numbers, in mm."
        )
    matrix = np.reshape(rows, (4, 4))
    if not np.allclose(matrix[3], [0, 0, 0, 1]):
        raise InputError(
            f"{path.name}: the last row is not 0 0 0 1. If the translation is in that row, "
            "transpose the matrix."
        )
    return matrix
