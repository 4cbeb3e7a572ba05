"""A reference mask as the polygons that a person draws, and back."""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from surgvision.arrays import Mask, Size
from surgvision.options import Options

_Place = Annotated[float, Field(ge=-1e5, le=1e5)]


class Outline(Options):
    tool: int = Field(ge=1, le=255)
    points: list[tuple[_Place, _Place]] = Field(min_length=3, max_length=10_000)


def mask_of(outlines: Sequence[Outline], size: Size) -> Mask:
    mask = np.zeros(size[::-1], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [np.rint(outline.points).astype(np.int32)], outline.tool)
    return mask


def outlines_of(mask: Mask) -> list[Outline]:
    return [
        Outline(tool=tool, points=rim[:, 0].tolist())
        for tool in np.unique(mask[mask > 0]).tolist()
        for whole in cv2.findContours(
            (mask == tool).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )[0]
        if len(rim := cv2.approxPolyDP(whole, 0.9, closed=True)) >= 3
    ]
