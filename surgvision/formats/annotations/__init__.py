"""Outlines drawn in other programs: VIA, COCO, CVAT and folders of masks, in and out."""

from surgvision.formats.annotations.model import AnnotatedImage, Annotations, LabelMask
from surgvision.formats.annotations.reading import read_annotations
from surgvision.formats.annotations.writing import Format, write_annotations

__all__ = [
    "AnnotatedImage",
    "Annotations",
    "Format",
    "LabelMask",
    "read_annotations",
    "write_annotations",
]
