"""Whether a recording moved enough to calibrate from."""

import numpy as np

from surgvision.arrays import Array
from surgvision.errors import InputError

_LEAST_TILT_DEG = 2.0


def require_tilts(poses: Array, advice: str) -> None:
    """Turning about one axis alone leaves the position along that axis unknown."""
    deviations = (poses[:, :3, :3] - poses[:, :3, :3].mean(axis=0)).reshape(-1, 3)
    tilt_deg = np.degrees(np.linalg.svd(deviations, compute_uv=False)[-1] / np.sqrt(len(poses)))
    if tilt_deg < _LEAST_TILT_DEG:
        raise InputError(f"In one direction the poses tilt by only {tilt_deg:.1f}°. {advice}")
