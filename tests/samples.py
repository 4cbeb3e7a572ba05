"""Small files that the tests make for themselves."""

from fractions import Fraction

import av
import numpy as np

from surgvision.formats.manifest import MANIFEST, read_manifest, write_manifest
from surgvision.synthetic.recording import Scene

SCENE = Scene(seconds=6, size=(400, 320))
BITS = 8


def change_manifest(folder, change):
    facts = read_manifest(folder / MANIFEST).model_dump(exclude_none=True)
    change(facts)
    write_manifest(folder / MANIFEST, type(read_manifest(folder / MANIFEST))(**facts))


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def numbered_picture(number, size=(128, 96)):
    """Its number as light and dark bands, lowest bit on the left."""
    bands = 40 + 170 * (number >> (np.arange(size[0]) * BITS // size[0]) & 1)
    return np.broadcast_to(bands[None, :, None], (size[1], size[0], 3)).astype(np.uint8, "C")


def write_numbered_video(
    path,
    times_ms,
    codec="libx264",
    rotation=0,
    aspect=1,
    size=(128, 96),
    *,
    first=0,
    pixels="",
    **options,
):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options)
        stream.width, stream.height = size
        stream.pix_fmt = pixels or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        if any(time % 40 for time in times_ms):
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, time_ms in enumerate(times_ms, first):
            frame = av.VideoFrame.from_ndarray(numbered_picture(number, size), "rgb24")
            frame.pts, frame.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def number_shown(row):
    """From the grey levels along one row of a numbered frame."""
    middles = (np.arange(BITS) + 0.5) * len(row) / BITS
    return int(((np.asarray(row)[middles.astype(int)] > 125) << np.arange(BITS)).sum())
