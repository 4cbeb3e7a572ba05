"""Camera calibrations as OpenCV and ROS write them, in YAML, XML or JSON."""

import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import yaml
from defusedxml import ElementTree

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.text import read_text
from surgvision.geometry.camera import Camera

_MATRIX_KEYS = ("camera_matrix", "intrinsic_matrix", "intrinsics", "intrinsic", "mtx", "K")
_DISTORTION_KEYS = (
    "distortion_coefficients",
    "distortion_coeffs",
    "dist_coeffs",
    "dist_coeff",
    "distortion",
    "dist",
    "D",
)
_MOST_NUMBERS = 16
Fields = dict[str, Any]


def read_camera(path: Path) -> Camera:
    try:
        return _camera(_fields(read_text(path)))
    except yaml.MarkedYAMLError as error:
        cause = f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}"
    except RecursionError:
        cause = "it nests too deeply"
    except (ValueError, ParseError, yaml.YAMLError) as error:
        cause = str(error)
    raise InputError(
        f"{path.name} is not a camera calibration: {cause}. Give the YAML or XML file that "
        "OpenCV wrote, with camera_matrix and distortion_coefficients."
    )


def _fields(text: str) -> Fields:
    def contents(element: Element) -> Any:
        return {child.tag: contents(child) for child in element} or (element.text or "").split()

    if text.lstrip().startswith("<"):
        fields = contents(ElementTree.fromstring(text.strip()))
    else:  # OpenCV's first line is not valid YAML. BaseLoader builds only strings, lists and dicts.
        fields = yaml.load(re.sub(r"(?m)^%YAML.*", "", text.replace("\xa0", " ")), yaml.BaseLoader)
    return {_plain(key): value for key, value in fields.items()} if isinstance(fields, dict) else {}


def _camera(fields: Fields) -> Camera:
    matrix, distortion = _numbers(fields, *_MATRIX_KEYS), _numbers(fields, *_DISTORTION_KEYS)
    if matrix.size != 9 or matrix[6:].tolist() != [0, 0, 1] or min(matrix[0], matrix[4]) <= 0:
        raise ValueError("camera_matrix is not [fx 0 cx; 0 fy cy; 0 0 1]")
    lens = "".join(_words(fields.get("distortionmodel", ""))).strip('"').lower()
    is_fisheye = lens in ("fisheye", "equidistant") or _words(fields.get("fisheyemodel", "")) == [
        "1"
    ]
    if not is_fisheye and lens not in ("", "plumb_bob", "rational_polynomial", "radtan", "pinhole"):
        raise ValueError(f"the distortion_model “{lens[:40]}” is not one that is known")
    if distortion.size not in ((4,) if is_fisheye else (4, 5, 8, 12, 14)):
        raise ValueError(f"no lens model of its kind has {distortion.size} coefficients")
    size = None
    if "imagewidth" in fields or "imageheight" in fields:
        size = (
            round(_numbers(fields, "image_width").sum()),
            round(_numbers(fields, "image_height").sum()),
        )
        if min(size) < 1:
            raise ValueError("its image size is not positive")
    return Camera("fisheye" if is_fisheye else "pinhole", matrix.reshape(3, 3), distortion, size)


def _numbers(fields: Fields, *keys: str) -> Array:
    """Under the first of these keys that the file has."""
    value = next((fields[_plain(key)] for key in keys if _plain(key) in fields), None)
    if value is None:
        raise ValueError(f"it has no {keys[0]}")
    words = _words(value.get("data") if isinstance(value, dict) else value)
    if not all(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", word) for word in words):
        raise ValueError(f"{keys[0]} holds something other than numbers")
    return np.array(words, float)


def _words(value: Any) -> list[str]:
    """A value, a list, or a list of rows."""
    rows = value[:_MOST_NUMBERS] if isinstance(value, list) else [value]
    cells = [
        cell for row in rows for cell in (row[:_MOST_NUMBERS] if isinstance(row, list) else [row])
    ]
    return [cell.strip() if isinstance(cell, str) else "?" for cell in cells]


def _plain(key: str) -> str:
    return re.sub("[^a-z0-9]", "", key.lower())
