"""Camera calibrations as OpenCV writes them, in YAML, XML or JSON."""

import re
from pathlib import Path

import cv2
import numpy as np

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.text import read_text
from surgvision.geometry.camera import Camera

_MATRIX_KEYS = ("cameramatrix", "intrinsicmatrix", "intrinsics", "intrinsic", "mtx", "k")
_DISTORTION_KEYS = (
    *("distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff"),
    *("distortion", "dist", "d"),
)
_MAX_BRACKETS = 500  # OpenCV's parser recurses into each without a limit of its own


def read_camera(path: Path) -> Camera:
    text = read_text(path).strip()
    if len(re.findall(r"[\[{<]|-\s", text)) > _MAX_BRACKETS:
        raise InputError(f"{path.name} holds far more than one camera. Save the camera alone.")
    if not text.startswith(("%", "<", "{")):
        text = "%YAML:1.0\n" + text
    try:
        storage = cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        keys = storage.root().keys()
        return _camera({re.sub("[^a-z]", "", key.lower()): storage.getNode(key) for key in keys})
    except (cv2.error, SystemError):
        cause = "OpenCV cannot parse it"
    except ValueError as error:
        cause = str(error)
    raise InputError(
        f"{path.name} is not a camera calibration: {cause}. Give the YAML or XML file that "
        "OpenCV wrote, with camera_matrix and distortion_coefficients."
    )


def _camera(nodes: dict[str, cv2.FileNode]) -> Camera:
    matrix = _numbers(nodes, _MATRIX_KEYS, "camera_matrix")
    distortion = _numbers(nodes, _DISTORTION_KEYS, "distortion_coefficients")
    if matrix.size != 9 or matrix[6:].tolist() != [0, 0, 1] or min(matrix[0], matrix[4]) <= 0:
        raise ValueError("camera_matrix is not [fx 0 cx; 0 fy cy; 0 0 1]")
    absent = cv2.FileNode()
    lens = nodes.get("distortionmodel", absent).string().lower()
    is_fisheye = lens in ("fisheye", "equidistant") or nodes.get("fisheyemodel", absent).real() == 1
    if distortion.size not in ((4,) if is_fisheye else (4, 5, 8, 12, 14)):
        raise ValueError(f"no lens model of its kind has {distortion.size} coefficients")
    size = None
    if "imagewidth" in nodes or "imageheight" in nodes:
        width, height = (
            _numbers(nodes, (f"image{side}",), f"image_{side}").sum()
            for side in ("width", "height")
        )
        if min(width, height) < 1:
            raise ValueError("its image size is not positive")
        size = (round(width), round(height))
    return Camera("fisheye" if is_fisheye else "pinhole", matrix.reshape(3, 3), distortion, size)


def _numbers(nodes: dict[str, cv2.FileNode], keys: tuple[str, ...], name: str) -> Array:
    node = next((nodes[key] for key in keys if key in nodes), None)
    if node is None:
        raise ValueError(f"it has no {name}")
    numbers = np.array(_flatten(node.getNode("data") if node.isMap() else node))
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} holds something other than numbers")
    return numbers


def _flatten(node: cv2.FileNode) -> list[float]:
    if node.isSeq():
        return [number for index in range(node.size()) for number in _flatten(node.at(index))]
    return [node.real() if node.isReal() or node.isInt() else np.nan]
