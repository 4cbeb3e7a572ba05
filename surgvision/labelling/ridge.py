"""Finding a needle that is too thin for the probe's patches, as a straight ridge of colour."""

import cv2
import numpy as np

from surgvision.arrays import Array, Image

_THIN = 0.012  # radius, as a share of the diagonal: about half a patch
_REACH, _SHORTEST = 0.05, 0.1  # likewise
_TURNS = np.radians(np.arange(-24, 24.1, 0.75))
_CLEAR = 30.0  # grey levels, by which a ridge differs from both its sides


def is_thin(bar: Array, image: Image) -> bool:
    return bool(bar[:, 2].mean() < _THIN * np.hypot(*image.shape[:2]))


def find_ridge(bar: Array, image: Image) -> Array | None:
    """The bar near this one along which most of the picture stands out from both sides."""
    diagonal, run = np.hypot(*image.shape[:2]), bar[1, :2] - bar[0, :2]
    reach, length, radius = int(_REACH * diagonal), np.hypot(*run), bar[:, 2].mean()
    flank = int(1.5 * bar[:, 2].max()) + 2
    back = np.arange(-reach, length + reach, 2)
    aside = np.arange(-reach - flank, reach + flank + 1)
    smooth = cv2.GaussianBlur(image, (0, 0), max(radius / 3, 0.5)).astype(np.float32)
    best_score, best = 0.0, None
    for turn in np.arctan2(run[1], run[0]) + _TURNS:
        places = complex(*bar[0, :2]) + np.exp(1j * turn) * (back + 1j * aside[:, None])
        x, y = places.real.astype(np.float32), places.imag.astype(np.float32)
        strip = cv2.remap(smooth, x, y, cv2.INTER_LINEAR, borderValue=(np.nan,) * 3)
        middle = strip[flank:-flank]
        contrast = ((middle - strip[: -2 * flank]) * (middle - strip[2 * flank :])).sum(axis=2)
        # From -1 for no ridge to 1 for a clear one, and summed from the handle's end to each point.
        votes = np.nan_to_num(np.sqrt(contrast.clip(min=0)) / _CLEAR - 1).clip(max=1)
        totals = votes[:, ::-1].cumsum(axis=1)[:, ::-1]
        row, tip = np.unravel_index(totals.argmax(), totals.shape)
        if totals[row, tip] > best_score:
            # The ridge is a few rows wide, and its middle is the needle's.
            near = slice(max(0, row - flank), row + flank + 1)
            weights = (totals[near, tip] - totals[row, tip] / 2).clip(min=0)
            line = np.average(places[flank:-flank][near], axis=0, weights=weights)
            base = np.flatnonzero(np.isfinite(middle[row, :, 0]))[-1]
            best_score, best = totals[row, tip], line[[_end(middle[row], tip), base]]
    if best is None or best_score < _SHORTEST * diagonal / 4:
        return None
    return np.column_stack([best.real, best.imag, bar[:, 2]])


def _end(colours: Array, tip: np.integer) -> int:
    """A ridge of tissue may carry the line on, but not in the needle's colour."""
    differences = np.linalg.norm(colours[tip:] - np.nanmedian(colours[tip:], axis=0), axis=1)
    votes = np.nan_to_num(np.sign(2 * _CLEAR - differences))
    return int(tip + votes[::-1].cumsum()[::-1].argmax())
