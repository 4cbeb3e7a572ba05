"""The options of each command. Flags, forms and stored jobs are all made from these classes."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Architecture = Literal["mobilenet", "resnet18"]
Seed = Annotated[int, Field(ge=0, lt=2**32, title="Seed", description="Seeds every random choice.")]
Minutes = Annotated[
    float, Field(gt=0, le=7 * 24 * 60, title="Minutes", description="How long training may take.")
]


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_by_name=True
    )


class LabelOptions(Options):
    method: Literal["fast"] = Field("fast", title="Method", description="How to find the tools.")
    every: int = Field(1, ge=1, title="Every Nth frame", description="Label one frame in N.")
    effort: float = Field(
        1.0,
        ge=0.1,
        le=3,
        title="Effort",
        description="Scales the number of key frames and how long is spent learning from them.",
    )
    seed: Seed = 0


class TrainOptions(Options):
    arch: Architecture = Field("mobilenet", title="Network", description="The network to train.")
    minutes: Minutes = 10.0
    seed: Seed = 0


class TrackOptions(Options):
    masks: bool = Field(False, title="Keep masks", description="Write a mask for every frame.")
    tracker: bool = Field(
        True, title="Use the tracker log", description="Name the tools from the tracker log."
    )
