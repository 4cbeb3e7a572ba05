"""A video with its overlays burnt in."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from surgvision.arrays import Image
from surgvision.background import ahead
from surgvision.errors import InputError
from surgvision.exchange.pen import Pen
from surgvision.formats.chunks import CHUNK_FRAMES, OVERLAYS
from surgvision.formats.frames import Frame
from surgvision.formats.graph_lines import GRAPHS, read_graphs
from surgvision.formats.images import ImageFolder
from surgvision.formats.mp4 import even_size, write_mp4
from surgvision.formats.video import Video
from surgvision.graphs.moments import Moment, Thing, predicted_moments
from surgvision.graphs.scenes import Vocabulary
from surgvision.graphs.timeline import spans
from surgvision.graphs.words import spoken
from surgvision.output import read_report
from surgvision.progress import Progress

Stretch = tuple[float, float]  # from and to, in seconds
WHOLE = (0, float("inf"))
_LONGEST_SIDE = 1920
_NOTICE = "Research software, not a medical device"


def burn_tracks(
    folder: Path,
    frames: Video | ImageFolder,
    path: Path,
    progress: Progress,
    stretch: Stretch = WHOLE,
) -> None:
    names = [tool["name"] for tool in read_report(folder)["tools"]]

    @lru_cache(1)
    def chunk(number: int) -> dict[str, Any]:
        file = folder / OVERLAYS / f"{number}.json"
        return dict(json.loads(file.read_bytes())) if file.exists() else {}

    def draw(pen: Pen, frame: Frame) -> None:
        for shape in chunk(frame.index // CHUNK_FRAMES).get(str(frame.index), ()):
            tool, tip, base = shape["tool"], shape["tip"], shape["base"]
            pen.area(shape["outlines"], tool)
            pen.line([*base, *tip], tool)
            pen.dot(tip, tool)
            name = f"{names[tool]} (by the tracker)" if shape.get("predicted") else names[tool]
            pen.text(name, [(tip[0] + base[0]) / 2, (tip[1] + base[1]) / 2], tool)

    _burn(frames, draw, None, path, progress, stretch)


def burn_prediction(folder: Path, video: Video, path: Path, progress: Progress) -> None:
    """For an output of `graph` on this video."""
    scenes, step_s = list(read_graphs(folder / GRAPHS)), read_report(folder)["step_s"]
    if {(scene.sequence, scene.size) for scene in scenes} != {(scenes[0].sequence, video.size)}:
        raise InputError(f"{folder} does not hold the graphs of {video.path.name} alone.")
    acts = next((tuple(edge.scores) for scene in scenes for edge in scene.edges), ())
    has_boxes = any(node.box for scene in scenes for node in scene.nodes if node.kind == "tissue")
    words = Vocabulary((), (), acts, has_boxes, False)
    moments = list(predicted_moments(scenes, words, step_s))
    burn_graphs(moments, step_s, video.size, video, path, progress)


def burn_graphs(
    moments: Sequence[Moment],
    step_s: float,
    size: Sequence[int],
    video: Video,
    path: Path,
    progress: Progress,
    stretch: Stretch = WHOLE,
) -> None:
    """`size` is that of the pictures that the boxes were found in."""
    shown = list(spans(moments, step_s, video.duration_s))
    starts_s = [start_s for _, start_s, _ in shown]
    lanes = sorted({each.lane for moment in moments for each in moment.things})

    def draw(pen: Pen, frame: Frame) -> None:
        at = bisect_right(starts_s, frame.time_s + 1e-3) - 1
        for thing in shown[at][0].things if at >= 0 and frame.time_s < shown[at][2] else ():
            if thing.box:
                x1, y1, x2, y2 = thing.box
                colour = lanes.index(thing.lane)
                pen.line([x1, y1, x2, y1, x2, y2, x1, y2, x1, y1], colour)
                pen.text(_caption(thing), [x1, y1], colour)

    _burn(video, draw, size, path, progress, stretch)


def _caption(thing: Thing) -> str:
    doing = " ".join(filter(None, [", ".join(thing.acts), thing.target]))
    doing = "uncertain" if thing.status == "uncertain" else spoken(doing)
    return ": ".join(filter(None, [spoken(thing.name), doing]))


def _burn(
    frames: Video | ImageFolder,
    draw: Callable[[Pen, Frame], None],
    drawn_at: Sequence[int] | None,
    path: Path,
    progress: Progress,
    stretch: Stretch,
) -> None:
    size = even_size(frames.size, _LONGEST_SIDE)

    def pictures() -> Iterator[tuple[float, Image]]:
        first_s = None
        for frame in progress.stage("Drawing", 0, 1).over(frames.frames(), len(frames)):
            if frame.time_s >= stretch[1]:
                return
            if frame.time_s < stretch[0]:
                continue
            first_s = frame.time_s if first_s is None else first_s
            pen = Pen(frame.pixels(size).copy(), drawn_at or frame.size)
            draw(pen, frame)
            pen.footnote(_NOTICE)
            yield frame.time_s - first_s, pen.image

    write_mp4(path, ahead(pictures()), size, frames.rate if isinstance(frames, Video) else 1)
