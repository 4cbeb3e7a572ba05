"""The options of the calibrations."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from surgvision.options import Options


class TipOptions(Options):
    sensor: str = Field("", title="Sensor on the tool", description="Its name in the log.")
    stylus: str = Field(
        "",
        title="Sensor on the stylus",
        description="If a stylus touched the tip. Leave it out for a pivot.",
    )
    stylus_tip_mm: tuple[float, float, float] | None = Field(
        None, title="Tip of the stylus, x y z (mm)", description="In the frame of its sensor."
    )

    @model_validator(mode="after")
    def _knows_its_stylus(self) -> Self:
        if bool(self.stylus) != (self.stylus_tip_mm is not None):
            raise ValueError("a stylus needs both its sensor and its own tip")
        return self


class BoardOptions(Options):
    corners: tuple[PositiveInt, PositiveInt] | None = Field(
        None, title="Inner corners", description="Across and down the chessboard, such as 9 6."
    )
    square_mm: float | None = Field(
        None, gt=0, title="Square (mm)", description="The side of one square, as printed."
    )
    scope: str = Field("", title="Sensor on the scope", description="Its name in the log.")
    board: str = Field(
        "", title="Sensor on the board", description="Leave it out if the board lay still."
    )
    clock_offset_s: float | None = Field(
        None,
        title="Clock offset (s)",
        description="From the log's first sample to the first frame. Found if left out.",
    )
    fisheye: bool = Field(False, title="Fisheye", description="For a lens wider than about 120°.")
    size: tuple[PositiveInt, PositiveInt] | None = Field(
        None, title="Picture size", description="Width and height, for scikit-surgery's views."
    )
