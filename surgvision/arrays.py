"""Names for the kinds of array that pass between modules."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Image = Array  # (height, width, 3) uint8, RGB
Mask = Array  # (height, width) uint8: 0 for background, k for the k-th tool
Size = tuple[int, int]  # (width, height) in pixels
