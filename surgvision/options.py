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


GraphMethod = Literal[
    "default", "paper", "gpnn-attention", "gpnn", "graphsage", "gat", "hpooling", "lookup"
]
Backbone = Literal["resnet18", "mobilenet", "vgg16", "darknet53"]
FeatureKind = Literal["classifier", "detector", "segmenter", "multitask"]


class _GraphInput(Options):
    skip_broken: bool = Field(
        False,
        title="Skip broken files",
        description="Go on without the frames that cannot be read.",
    )


class GraphTrainOptions(_GraphInput):
    validation: tuple[str, ...] = Field(
        (),
        alias="validate",
        title="Validate on",
        description="Sequences to leave out, and score once at the end.",
    )
    method: GraphMethod = Field("default", title="Method", description="The graph network.")
    minutes: Minutes = 20.0
    seed: Seed = 0
    detector: Literal["ssd", "yolov3"] = Field(
        "ssd", title="Detector", description="For the paper's methods."
    )
    backbone: Backbone = Field("resnet18", title="Backbone", description="Of that detector.")
    features: FeatureKind = Field(
        "classifier",
        title="Features",
        description="For the paper's methods: what their source is trained as.",
    )
    smoothing: bool = Field(
        True, title="Label smoothing", description="For the paper's detector and features."
    )


class GraphOptions(_GraphInput):
    sequences: tuple[str, ...] = Field(
        (), title="Sequences", description="Of a dataset. All of them if none is named."
    )
    given_boxes: bool = Field(
        False, title="Given boxes", description="Take boxes and their names from the dataset."
    )


class StudyOptions(_GraphInput):
    study: Literal["networks", "ablation", "features", "detectors"] = Field(
        "networks", title="Study", description="Which variants to compare."
    )
    validation: tuple[str, ...] = Field(
        (),
        alias="validate",
        title="Validate on",
        description="Sequences to score on. With none, each is left out in turn.",
    )
    seeds: int = Field(
        3, ge=1, le=20, title="Seeds", description="How often to train each graph network."
    )
    minutes: Minutes = Field(2.0, description="For each network that is trained.")
