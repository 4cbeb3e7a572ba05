"""Taking from a video the frames that graphs are made of."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from surgvision.arrays import Array, Image, Size
from surgvision.formats.frames import Frame
from surgvision.formats.video import Video
from surgvision.graphs.moments import slot


def sampled(video: Video, step_s: float) -> Iterator[Frame]:
    """The first frame of each step, so that the video's own rate does not matter."""
    last_step = -1
    for frame in video.frames():
        if (step := slot(frame.time_s, step_s)) > last_step:
            last_step = step
            yield frame


def proxy_frames(
    proxy: Path, times_s: Array, first: int, last: int, size: Size
) -> Iterator[tuple[int, float, Image]]:
    """A short run of frames, found by seeking, which a proxy's exact timestamps allow."""
    with av.open(str(proxy)) as container:
        container.seek(int(times_s[first] * av.time_base))
        for picture in container.decode(video=0):
            index = int(times_s.searchsorted(picture.time - 1e-3))
            if index > last:
                return
            if index >= first:
                turns = round(picture.rotation / 90)
                width, height = size[::-1] if turns % 2 else size
                image = picture.to_ndarray(width=width, height=height, format="rgb24")
                yield index, float(times_s[index]), np.ascontiguousarray(np.rot90(image, turns))
