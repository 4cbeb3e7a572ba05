"""What a browser needs to show a recording: a video that it can play, and the log drawn to fit."""

from array import array
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from surgvision.arrays import Array
from surgvision.background import ahead
from surgvision.formats.chunks import CHUNK_FRAMES, OVERLAYS, ChunkWriter
from surgvision.formats.frames import resize
from surgvision.formats.video import Video
from surgvision.geometry.bars import is_seen
from surgvision.geometry.clock import THUMBNAIL
from surgvision.geometry.poses import Sensor
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import Recording
from surgvision.tracking.alignment import rough_alignment, survey

PROXY, TIMES = "video.mp4", "times.f64"
_TIME_BASE = Fraction(1, 90_000)
_LONGEST_SIDE = 1280
_MOST_SPANS = 1000


def make_proxy(video: Video, out: Path, progress: Progress = SILENT) -> None:
    """H.264 with exactly the source's frames and times, and none of its sound or metadata."""
    scale = min(1, _LONGEST_SIDE / max(video.size))
    width, height = (max(2, round(side * scale / 2) * 2) for side in video.size)
    times_s = array("d")
    with new_folder(out) as folder:
        with av.open(str(folder / PROXY), "w", options={"movflags": "+faststart"}) as container:
            # Frequent key frames and no reordering, so that any frame is quick to reach.
            settings = {"preset": "superfast", "crf": "21", "g": "25", "bf": "0"}
            stream = container.add_stream("libx264", round(video.rate) or 1, settings)
            stream.width, stream.height = width, height
            stream.time_base = stream.codec_context.time_base = _TIME_BASE
            stream.codec_context.colorspace = 6  # BT.601, which is how the pixels are converted
            frames = progress.stage("Converting the video", 0, 1).over(video.frames(), len(video))
            ticks = -1
            for time_s, image in ahead(
                (each.time_s, each.pixels((width, height))) for each in frames
            ):
                ticks = max(ticks + 1, round(time_s / _TIME_BASE))
                picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
                picture.pts, picture.time_base = ticks, _TIME_BASE
                container.mux(stream.encode(picture))
                times_s.append(float(ticks * _TIME_BASE))
            container.mux(stream.encode())
        np.asarray(times_s, "<f8").tofile(folder / TIMES)
        write_report(folder, "proxy", {"frames": len(times_s)})


def preview(
    recording: Recording, proxy: Path, out: Path, progress: Progress = SILENT
) -> dict[str, Any]:
    """Draws the log as it was recorded, with no correction but the clock's. Returns the report."""
    times_s = np.fromfile(proxy / TIMES, "<f8")
    facts = {
        "frames": len(times_s),
        "duration_s": round(times_s[-1] + 1 / recording.video.rate, 3),
        "size": recording.video.size,
        "synthetic": recording.manifest.synthetic,
        "video": recording.manifest.video,
        "proxy": proxy.name,
    }
    with new_folder(out) as folder:
        if recording.rig:
            facts |= _draw_log(recording, times_s, folder, progress)
        return write_report(folder, "preview", facts)


def _draw_log(
    recording: Recording, times_s: Array, folder: Path, progress: Progress
) -> dict[str, Any]:
    offset_s, rig = recording.manifest.clock_offset_s, recording.rig
    assert rig
    if offset_s is None:
        frames = survey(recording.video, progress.stage("Lining up the log", 0, 0.9))
        moments, thumbnails = zip(
            *((each.time_s, resize(each.pixels((256, 192)), THUMBNAIL)) for each in frames),
            strict=True,
        )
        offset_s = rough_alignment(recording, np.array(moments), np.stack(thumbnails)).offset_s
    overlays, in_picture = ChunkWriter(folder / OVERLAYS), np.zeros(len(rig.tools))
    for start in range(0, len(times_s), 50 * CHUNK_FRAMES):
        bars = rig.bars(times_s[start : start + 50 * CHUNK_FRAMES] + offset_s)
        in_picture += is_seen(bars).sum(axis=0)
        for index, frame_bars in enumerate(bars, start):
            overlays.add(index, list(_shapes(frame_bars)))
    overlays.flush()

    def validity(name: str, sensor: Sensor) -> dict[str, Any]:
        spans_s = (sensor.valid_spans_s() - offset_s).clip(0, times_s[-1])
        spans_s = spans_s[spans_s[:, 1] > spans_s[:, 0]]
        share = np.ptp(spans_s, axis=1).sum() / max(times_s[-1], 1e-9)
        return {
            "name": name,
            "sensor": sensor.name,
            "valid": round(float(share), 3),
            "spans_s": _longest_gaps(spans_s).round(3).tolist(),
        }

    return {
        "clock_offset_s": round(offset_s, 3),
        "clock_offset_source": "rough" if recording.manifest.clock_offset_s is None else "given",
        "scope": validity("Scope", rig.scope),
        "tools": [
            validity(tool.name, tool.sensor) | {"in_picture": round(count / len(times_s), 3)}
            for tool, count in zip(rig.tools, in_picture.tolist(), strict=True)
        ],
    }


def _shapes(bars: Array) -> Iterator[dict[str, Any]]:
    for tool in np.flatnonzero(is_seen(bars)).tolist():
        ends, radii = bars[tool, :, :2], bars[tool, :, 2:]
        x, y = ends[0] - ends[1]
        across = radii * [-y, x] / (np.hypot(x, y) + 1e-9)
        outline = np.concatenate([ends + across, (ends - across)[::-1]]).round(1)
        tip, base = ends.round(1).tolist()
        yield {"tool": tool, "tip": tip, "base": base, "outlines": [outline.ravel().tolist()]}


def _longest_gaps(spans_s: Array) -> Array:
    """The same spans, joined across the shortest gaps where there are too many to draw."""
    if len(spans_s) <= _MOST_SPANS:
        return spans_s
    kept = np.sort(np.argsort(spans_s[:-1, 1] - spans_s[1:, 0])[: _MOST_SPANS - 1])
    return np.column_stack([spans_s[np.r_[0, kept + 1], 0], spans_s[np.r_[kept, -1], 1]])
