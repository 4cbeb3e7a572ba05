"""A few frames of a result for its report, with what was found in them."""

import json
from typing import Any

import numpy as np

from apps.graphs.models import GraphResult
from apps.graphs.reading import Reading
from apps.results.models import Result
from apps.sharing.items import Shareable, proxy_of
from surgvision.formats.chunks import CHUNK_FRAMES, OVERLAYS
from surgvision.graphs.moments import Moment, Thing
from surgvision.graphs.words import spoken
from surgvision.proxy import TIMES

_COUNT = 6


def key_frames(result: Shareable) -> list[dict[str, Any]]:
    """Evenly spread. Each has polygons in the pixels of `size`, and a caption."""
    if not (proxy := proxy_of(result)):
        return []
    times_s = np.fromfile(proxy / TIMES, "<f8")
    if isinstance(result, GraphResult):
        moments, size = Reading.with_corrections(result).moments, result.report["size"]
        chosen = (moments[at] for at in _spread(len(moments)))
        found = {int(np.abs(times_s - each.time_s).argmin()): _boxes(each) for each in chosen}
    else:
        size = result.recording.facts["size"]
        found = {frame: _outlines(result, frame) for frame in _spread(len(times_s))}
    return [
        {"frame": frame, "time_s": float(times_s[frame]), "size": size, **drawn}
        for frame, drawn in found.items()
    ]


def _spread(count: int) -> list[int]:
    return sorted({int((at + 0.5) * count / _COUNT) for at in range(_COUNT if count else 0)})


def _boxes(moment: Moment) -> dict[str, Any]:
    def said(tool: Thing) -> str:
        doing = " + ".join(map(spoken, tool.acts)) if tool.is_stated else tool.status
        return f"{spoken(tool.name)}: {doing}"

    boxes = [thing.box for thing in moment.things if thing.box]
    return {
        "polygons": [[x1, y1, x2, y1, x2, y2, x1, y2] for x1, y1, x2, y2 in boxes],
        "caption": "; ".join(said(each) for each in moment.things if each.kind == "tool"),
    }


def _outlines(result: Result, frame: int) -> dict[str, Any]:
    chunk = json.loads((result.folder / OVERLAYS / f"{frame // CHUNK_FRAMES}.json").read_bytes())
    shapes = [shape for shape in chunk.get(str(frame), []) if shape["outlines"]]
    return {
        "polygons": [outline for shape in shapes for outline in shape["outlines"]],
        "caption": ", ".join(result.report["tools"][shape["tool"]]["name"] for shape in shapes),
    }
