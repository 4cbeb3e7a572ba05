"""The options of exports and imports."""

from typing import Literal

from pydantic import Field

from surgvision.options import Options

Format = Literal["coco", "via", "cvat", "png", "csv", "slicer", "video", "model", "onnx"]


class ExportOptions(Options):
    format: Format = Field("coco", title="Format", description="What to write.")
    boxes: bool = Field(False, title="Boxes only", description="A box in place of each mask.")
    frames: bool = Field(
        False,
        title="With the frames",
        description="Add the pictures, in one zip with the annotations.",
    )
    every: int = Field(1, ge=1, title="Every Nth mask", description="Keep one mask in N.")

    @property
    def suffix(self) -> str:
        if self.frames and self.format in ("coco", "via", "cvat"):
            return ".zip"
        return SUFFIXES[self.format]


class AnnotationOptions(Options):
    keep_empty: bool = Field(
        False,
        title="Keep frames without outlines",
        description="They show no tool. Otherwise they count as not annotated.",
    )


SUFFIXES = {
    **{"coco": ".json", "via": ".json", "cvat": ".xml", "png": ".zip", "csv": ".zip"},
    **{"slicer": ".igs.mha", "video": ".mp4", "model": ".surgweb", "onnx": ".onnx"},
}
