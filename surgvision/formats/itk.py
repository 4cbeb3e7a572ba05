"""Linear transforms as 3D Slicer saves them through ITK, in .h5 or .tfm."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.suffixes import SLICER_TRANSFORM_SUFFIXES
from surgvision.formats.text import MAX_SMALL_FILE_BYTES, read_text, require_file
from surgvision.geometry.poses import rigid

_RAS_FROM_LPS = np.diag([-1.0, -1, 1, 1])
Stored = tuple[str, Array, Array]  # a transform's type, parameters and fixed parameters


def is_itk(path: Path) -> bool:
    return path.suffix.lower() in SLICER_TRANSFORM_SUFFIXES or "_3_3" in read_text(path)


def read_itk(path: Path) -> Array:
    """As Slicer shows it. ITK stores the inverse, in LPS."""
    require_file(path, MAX_SMALL_FILE_BYTES)
    try:
        stored = _from_hdf5(path) if path.read_bytes().startswith(b"\x89HDF") else _from_text(path)
        steps = [_matrix(*each) for each in stored if not each[0].startswith("composite")]
        if not steps:
            raise ValueError("it holds no transform")
        whole = np.linalg.multi_dot([_RAS_FROM_LPS, *steps, _RAS_FROM_LPS])
        return np.asarray(np.linalg.inv(whole) + 0.0)  # adding zero clears the sign of -0
    except (OSError, KeyError, TypeError, AttributeError, RuntimeError):
        cause = "it is damaged, or another kind of file"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"{path.name} is not a linear transform from 3D Slicer: {cause}.")


def _from_text(path: Path) -> list[Stored]:
    found: list[dict[str, str]] = []
    for line in read_text(path).lower().splitlines():
        key, _, value = (part.strip() for part in line.partition(":"))
        if key == "transform":
            found.append({})
        if found:
            found[-1][key] = value.replace(",", ".").replace("−", "-")
    return [
        (
            each["transform"],
            np.array(each.get("parameters", "").split(), float),
            np.array(each.get("fixedparameters", "").split(), float),
        )
        for each in found
    ]


def _from_hdf5(path: Path) -> list[Stored]:
    import h5py

    def inside(group: Any, name: str) -> Any:
        """HDF5 can point into other files, and declare arrays far larger than it holds."""
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise KeyError(name)
        item = group[name]
        if isinstance(item, h5py.Dataset) and (
            item.external or item.is_virtual or item.nbytes > 4096
        ):
            raise ValueError(f"{name} is too large, or kept in another file")
        return item

    def numbers(group: Any, name: str) -> Array:
        spelt = [key for key in (f"Transform{name}", f"Tranform{name}") if key in list(group)]
        return np.ravel(inside(group, spelt[0])).astype(float) if spelt else np.empty(0)

    with h5py.File(path) as file:
        groups = inside(file, "TransformGroup")
        return [
            (
                np.ravel(inside(group, "TransformType"))[0].decode().lower(),
                numbers(group, "Parameters"),
                numbers(group, "FixedParameters"),
            )
            for group in (inside(groups, str(index)) for index in range(len(groups)))
        ]


def _matrix(kind: str, parameters: Array, fixed: Array) -> Array:
    match kind.partition("transform")[0], len(parameters):
        case "affine" | "matrixoffset" | "rigid3d", 12:
            linear = parameters[:9].reshape(3, 3)
        case "versorrigid3d", 6:
            scalar = np.sqrt(max(0, 1 - parameters[:3] @ parameters[:3]))
            linear = Rotation.from_quat([*parameters[:3], scalar]).as_matrix()
        case "euler3d", 6:
            x, y, z = parameters[:3]
            order, angles = ("ZYX", [z, y, x]) if fixed[3:].any() else ("ZXY", [z, x, y])
            linear = Rotation.from_euler(order, angles).as_matrix()
        case "translation", 3:
            linear = np.eye(3)
        case _:
            raise ValueError(f"it holds {kind[:60]} with {len(parameters)} parameters")
    centre = fixed[:3] if fixed.size else np.zeros(3)
    return rigid(linear, parameters[-3:] + centre - linear @ centre)
