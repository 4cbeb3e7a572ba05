"""Making a graph model, writing it, and reading it back."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from surgvision.device import best_device, reuse_freed_memory
from surgvision.errors import InputError
from surgvision.graphs.contract import GraphModel
from surgvision.graphs.options import GraphTrainOptions
from surgvision.graphs.scenes import Vocabulary, vocabulary_from
from surgvision.output import CARD, WEIGHTS, read_report, write_report

_KIND = "graph_model"


def new_model(vocabulary: Vocabulary, options: GraphTrainOptions, has_frames: bool) -> GraphModel:
    reuse_freed_memory()
    torch.manual_seed(options.seed)
    kind: type[GraphModel]
    if options.method == "lookup":
        from surgvision.graphs.lookup import Lookup as kind

        has_frames = False
    elif options.method == "default":
        from surgvision.graphs.default.model import DefaultModel as kind
    else:
        from surgvision.graphs.paper.model import PaperModel as kind
    return kind(vocabulary, options, has_frames).to(best_device()).eval()


def save_model(model: GraphModel, folder: Path, facts: dict[str, Any]) -> dict[str, Any]:
    save_file(
        {name: value.contiguous() for name, value in model.state_dict().items()}, folder / WEIGHTS
    )
    shape = {
        "vocabulary": asdict(model.vocabulary),
        "options": model.options.model_dump(),
        "uses_pixels": model.uses_pixels,
    }
    return write_report(folder, _KIND, shape | facts, CARD)


def load_model(folder: Path) -> tuple[GraphModel, dict[str, Any]]:
    card = read_report(folder, CARD)
    if card["kind"] != _KIND:
        raise InputError(f"{folder} is not a graph model. Give a folder that `graph-train` wrote.")
    vocabulary, options = vocabulary_from(card["vocabulary"]), GraphTrainOptions(**card["options"])
    model = new_model(vocabulary, options, card["uses_pixels"])
    try:
        weights = load_file(folder / WEIGHTS, best_device())
    except SafetensorError:
        raise InputError(f"{folder / WEIGHTS} is damaged. Copy the model again.") from None
    for name, buffer in model.named_buffers():  # a forest's size is known only once it is grown
        if name in weights:
            buffer.resize_(weights[name].shape)
    try:
        model.load_state_dict(weights)
    except RuntimeError:
        raise InputError(
            f"The weights in {folder} do not fit its method. Train it again."
        ) from None
    return model, card
