"""Writing H.264 that any browser plays. It carries no sound and no metadata."""

from array import array
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from surgvision.arrays import Array, Image, Size

TIME_BASE = Fraction(1, 90_000)


def new_mp4(path: Path) -> OutputContainer:
    return av.open(str(path), "w", "mp4", options={"movflags": "+faststart"})


def even_size(size: Size, longest_side: int) -> Size:
    scale = min(1, longest_side / max(size))
    width, height = (max(2, round(side * scale / 2) * 2) for side in size)
    return width, height


def write_mp4(
    path: Path, pictures: Iterable[tuple[float, Image]], size: Size, rate: float
) -> Array:
    """Returns the time that each picture got."""
    times_s = array("d")
    with new_mp4(path) as container:
        # Frequent key frames and no reordering, so that any frame is quick to reach.
        settings = {"preset": "superfast", "crf": "21", "g": "25", "bf": "0"}
        stream = container.add_stream("libx264", round(rate) or 1, settings)
        stream.width, stream.height = size
        stream.time_base = stream.codec_context.time_base = TIME_BASE
        stream.codec_context.colorspace = 6  # BT.601, which is how the pixels are converted
        ticks = -1
        for time_s, image in pictures:
            ticks = max(ticks + 1, round(time_s / TIME_BASE))
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            picture.pts, picture.time_base = ticks, TIME_BASE
            container.mux(stream.encode(picture))
            times_s.append(float(ticks * TIME_BASE))
        container.mux(stream.encode())
    return np.asarray(times_s)
