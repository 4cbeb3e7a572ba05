"""A rigid transform as four rows of four numbers."""

import re
from pathlib import Path

import numpy as np

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.text import read_text


def read_transform(path: Path) -> Array:
    rows = [row for row in map(_numbers, read_text(path).splitlines()) if row]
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
    rotation = matrix[:3, :3]
    is_rigid = np.isfinite(matrix).all() and np.allclose(
        rotation @ rotation.T, np.eye(3), atol=0.02
    )
    if not is_rigid or np.linalg.det(rotation) < 0:
        raise InputError(
            f"{path.name}: the top left 3×3 is not a rotation. Check the numbers for a slip, "
            "a scale or a mirror."
        )
    return matrix


def _numbers(line: str) -> list[float]:
    """The numbers of a row, or none for a title or a comment."""
    line = re.sub(r'[\[\]"]', " ", line.partition("#")[0]).replace("−", "-")
    cells = [cell for cell in re.split(r"[;\s]+", line) if cell.strip(",")]
    # Commas are decimal marks where something else has already separated the row.
    if len(cells) >= 4 and not any(cell.endswith(",") for cell in cells):
        cells = [cell.replace(",", ".") for cell in cells]
    else:
        cells = ",".join(cells).split(",")
    try:
        return [float(cell) for cell in cells if cell]
    except ValueError:
        return []
