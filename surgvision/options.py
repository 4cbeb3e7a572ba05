"""The options of each command. Flags, forms and stored jobs are all made from these classes."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Architecture = Literal["mobilenet", "resnet18", "unet", "ternausnet11", "linknet34", "linknet152"]
Method = Literal["fast", "paper"]
Seed = Annotated[int, Field(ge=0, lt=2**32, title="Seed", description="Seeds every random choice.")]
Minutes = Annotated[
    float, Field(gt=0, le=7 * 24 * 60, title="Minutes", description="How long training may take.")
]
FromScratch = Annotated[
    bool,
    Field(title="From scratch", description="Start from random weights, and download nothing."),
]
POOR_QUALITY = 0.75


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_by_name=True
    )


class LabelOptions(Options):
    method: Method = Field(
        "fast",
        title="Method",
        description="The paper's seeds, random walker and CRF take about a second a frame.",
    )
    every: int = Field(1, ge=1, title="Every Nth frame", description="Label one frame in N.")
    effort: float = Field(
        1.0,
        ge=0.1,
        le=3,
        title="Effort",
        description="Scales the number of key frames and how long is spent learning from them.",
    )
    theta_f: float = Field(
        0.8,
        gt=0,
        lt=1,
        title="θf",
        description="Paper method: tool seeds are kept where the feature map is above this.",
    )
    theta_b: float = Field(
        0.4,
        gt=0,
        lt=1,
        title="θb",
        description="Paper method: pixels where the feature map is below this seed the background.",
    )
    seed: Seed = 0


class TrainOptions(Options):
    arch: Architecture = Field("mobilenet", title="Network", description="The network to train.")
    minutes: Minutes = 10.0
    least_quality: float = Field(
        POOR_QUALITY,
        ge=0,
        le=1,
        title="Least quality",
        description="Labels that score lower are left out, unless a person has accepted them.",
    )
    from_scratch: FromScratch = False
    seed: Seed = 0


class TrackOptions(Options):
    method: Method = Field(
        "fast",
        title="Method",
        description="The paper's adds a CRF at half size, and is far slower.",
    )
    masks: bool = Field(False, title="Keep masks", description="Write a mask for every frame.")
    tracker: bool = Field(
        True, title="Use the tracker log", description="Name the tools from the tracker log."
    )


class StagesOptions(Options):
    frame: int = Field(0, ge=0, title="Frame", description="The frame to show, counted from 0.")


class SampleOptions(Options):
    frames: int = Field(
        20, ge=1, le=1000, title="Frames", description="How many frames to draw at random."
    )
    seed: Seed = 0


class Click(Options):
    x: float = Field(ge=0)
    y: float = Field(ge=0)
    tool: int = Field(ge=0, description="Counted from 1. A click with 0 is on no tool.")


class FixOptions(Options):
    frame: int = Field(ge=0)
    clicks: tuple[Click, ...] = Field(min_length=1, max_length=32)


class ThresholdStudyOptions(Options):
    frames: int = Field(
        20,
        ge=1,
        title="Frames",
        description="The most reference frames to use of each recording. Each takes about 10 s.",
    )


class NetworkStudyOptions(Options):
    networks: tuple[Architecture, ...] = Field(
        ("mobilenet", "linknet34", "linknet152", "ternausnet11", "unet"),
        min_length=1,
        title="Networks",
        description="The networks to compare.",
    )
    minutes: Minutes = 10.0
    from_scratch: FromScratch = False
    seed: Seed = 0
