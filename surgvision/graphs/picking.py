"""Choosing varied frames to mark, and outlining in advance what a click on each could mean."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from surgvision.arrays import Array, Image
from surgvision.formats.chunks import write_compact
from surgvision.formats.frames import resize
from surgvision.formats.video import Video
from surgvision.graphs.options import PickOptions
from surgvision.graphs.sampling import sampled
from surgvision.labelling.key_frames import choose_key_frames
from surgvision.labelling.sam import Sam
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress

_THUMBNAIL, _GRID = (32, 24), (40, 30)
_FINE = (3 * _GRID[0], 3 * _GRID[1])
_MOST_CANDIDATES, _KEY_FRAMES_PER_EFFORT = 4000, 64
_DARK = 25
_PROMPTS, _LEAST_TRUST = 18, 0.5
_SMALLEST, _LARGEST = 0.002, 0.5  # of the picture


def pick_frames(
    video: Video, out: Path, options: PickOptions = PickOptions(), progress: Progress = SILENT
) -> dict[str, Any]:
    """Writes FRAME.json with the outlines of each picked frame. The report lists the frames."""
    step_s = max(1, video.duration_s // _MOST_CANDIDATES)
    stage = progress.stage("Comparing the frames", 0, 0.15)
    looks = {
        frame.index: frame.pixels(_THUMBNAIL)
        for frame in stage.over(sampled(video, step_s), round(video.duration_s / step_s))
    }
    thumbnails = np.stack(list(looks.values()))
    is_lit = thumbnails.mean(axis=(1, 2, 3)) > _DARK
    effort = options.frames / _KEY_FRAMES_PER_EFFORT
    chosen = choose_key_frames(thumbnails, is_lit | ~is_lit.any(), effort)
    picked = np.array(list(looks))[chosen].tolist()
    with new_folder(out) as folder:
        stage, sam = progress.stage("Outlining what is in them", 0.15, 1), Sam()
        frames = (frame for frame in video.frames() if frame.index in picked)
        for frame in stage.over(frames, len(picked)):
            write_compact(folder / f"{frame.index}.json", _outlines(sam, frame.pixels(frame.size)))
        return write_report(folder, "picks", {"frames": picked})


def _outlines(sam: Sam, image: Image) -> list[list[int]]:
    """Polygons, the most trusted first. Grey places are tried first, since tools are grey."""
    colours = cv2.medianBlur(resize(image, _FINE), 5)[1::3, 1::3].astype(np.float32)
    red, green, _ = np.moveaxis(colours, 2, 0)
    greyness = 1 - (np.ptp(colours, axis=2) + (red - green).clip(min=0)) / (
        2 * colours.max(axis=2) + 40
    )
    interest = greyness * (colours.max(axis=2) > _DARK)
    embedding, found = sam.embed(image), list[tuple[float, Array]]()
    for _ in range(_PROMPTS):
        if not interest.any():
            break
        row, column = np.unravel_index(interest.argmax(), interest.shape)
        interest[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] *= 0.6
        logits, trusts = sam.outline(embedding, (np.array([[column, row]]) + 0.5) / _GRID)
        for mask, trust in zip(logits > 0, trusts.tolist(), strict=True):
            is_new = all((mask & other).sum() < 0.85 * (mask | other).sum() for _, other in found)
            if is_new and trust > _LEAST_TRUST and _SMALLEST < mask.mean() < _LARGEST:
                found.append((trust, mask))
                interest[cv2.resize(mask.astype(np.float32), _GRID) > 0.5] *= 0.75
    found.sort(key=lambda each: -each[0])
    return [_polygon(mask, image.shape[1::-1]) for _, mask in found]


def _polygon(mask: Array, size: tuple[int, ...]) -> list[int]:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 0.7, closed=True)[:, 0]
    return (corners * size / (np.array(mask.shape[::-1]) - 1)).round().astype(int).ravel().tolist()
