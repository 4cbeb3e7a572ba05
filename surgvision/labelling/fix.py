"""Mending a label from a click or two."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from surgvision.arrays import Array, Image, Mask
from surgvision.errors import InputError
from surgvision.formats.images import read_mask
from surgvision.labelling.folder import Labels
from surgvision.labelling.outline import soften, tidied
from surgvision.labelling.sam import Sam
from surgvision.options import Click, FixOptions
from surgvision.progress import SILENT, Progress
from surgvision.stills import chosen_frames
from surgvision.tracking.blobs import Blob
from surgvision.tracking.identities import heading_of
from surgvision.tracking.poses import pose_of
from surgvision.tracking.view import View
from surgvision.tracking.writer import pose_shape


def fix(folder: Path, options: FixOptions, by: str = "", progress: Progress = SILENT) -> None:
    prepare_fix(folder, options, by, progress)()


def prepare_fix(
    folder: Path, options: FixOptions, by: str, progress: Progress
) -> Callable[[], None]:
    """A tool that was clicked is outlined anew. A click on no tool removes the piece under it.

    Returns what stores the mended label.
    """
    labels = Labels(folder)
    mask = read_mask(labels.mask_path(options.frame)).copy()
    _check(options.clicks, mask, len(labels.report["tools"]))
    [frame] = chosen_frames(labels.video(), [options.frame], progress.within(0, 0.5))
    image = frame.pixels(frame.size)
    beside = [click for click in options.clicks if not click.tool]
    for click in beside:
        if mask[int(click.y), int(click.x)]:
            cv2.floodFill(mask, None, (int(click.x), int(click.y)), 0, flags=8)
    if tools := sorted({click.tool for click in options.clicks} - {0}):
        progress.advance("Outlining", 0.5)
        sam = Sam()
        embedding = sam.embed(image)
        mask[np.isin(mask, tools)] = 0
        for tool in tools:
            on = [click for click in options.clicks if click.tool == tool]
            others = [click for click in options.clicks if click.tool != tool]
            mask[_outline(sam, embedding, on, others, mask.shape)] = tool
    shapes = _shapes(mask, image)
    return lambda: labels.replace(options.frame, mask, shapes, by)


def _check(clicks: tuple[Click, ...], mask: Mask, tool_count: int) -> None:
    height, width = mask.shape
    for click in clicks:
        if click.x >= width or click.y >= height:
            raise InputError(f"({click.x:g}, {click.y:g}) is outside the {width}×{height} picture.")
        if click.tool > tool_count:
            raise InputError(f"There is no tool {click.tool}: the recording has {tool_count}.")


def _outline(
    sam: Sam, embedding: list, on: list[Click], beside: list[Click], shape: tuple[int, ...]
) -> Array:
    points = np.array([(click.x, click.y) for click in on + beside])
    size, (x, y) = shape[::-1], points[: len(on)].astype(int).T
    logits, trust = sam.outline(embedding, points / size, np.arange(len(points)) < len(on))
    clicked = np.zeros(shape, np.float32)
    clicked[y, x] = 1
    found = [soften(tidied(each, clicked)) > 127 for each in logits]
    # From one click SAM offers a part, such as the shaft alone, as surely as it offers the whole.
    areas = np.array([each.mean() for each in found])
    scores = [each[y, x].mean() for each in found] + trust + 0.05 * np.log(areas + 1e-6)
    return np.asarray(found[np.argmax(scores - (areas > 0.4))])


def _shapes(mask: Mask, image: Image) -> list[dict]:
    view, shapes = View(image), []
    for value in np.unique(mask[mask > 0]).tolist():
        own = (mask == value).view(np.uint8)
        heading = heading_of(Blob.of(cv2.findNonZero(own).reshape(-1, 2), view), None, None, view)
        if pose := pose_of(255 * own, (mask.shape[1], mask.shape[0]), heading):
            shapes.append(pose_shape(value - 1, pose))
    return shapes
