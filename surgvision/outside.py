"""When the camera is probably outside the body, where it may show people."""

import numpy as np

from surgvision.arrays import Image
from surgvision.formats.video import Video
from surgvision.graphs.sampling import sampled
from surgvision.progress import SILENT, Progress

_STEP_S, _MARGIN_S = 0.5, 1.0
_LIT, _LEAST_TISSUE = 30, 0.25


def likely_outside(video: Video, progress: Progress = SILENT) -> list[tuple[float, float]]:
    """Stretches with little of tissue's colour. A suggestion: skin is that colour too."""
    found: list[tuple[float, float]] = []
    stage = progress.stage("Looking at the colours", 0, 1)
    for frame in stage.over(sampled(video, _STEP_S), round(video.duration_s / _STEP_S)):
        if looks_outside(frame.pixels((64, 48))):
            from_s = max(0.0, frame.time_s - _MARGIN_S)
            if found and from_s <= found[-1][1]:
                from_s = found.pop()[0]
            found.append(
                (round(from_s, 2), round(min(frame.time_s + _MARGIN_S, video.duration_s), 2))
            )
    return found


def looks_outside(image: Image) -> bool:
    red, green, blue = image[image.max(axis=2) > _LIT].astype(np.float32).T
    is_tissue = (red > 1.12 * green) & (red > 0.9 * blue)
    return bool(len(red) > image.size / 30 and is_tissue.mean() < _LEAST_TISSUE)
