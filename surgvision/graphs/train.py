"""`graph-train`: a detector, features and a graph network from labelled frames."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from surgvision.device import best_device
from surgvision.errors import InputError
from surgvision.evaluation.graphs import score_graphs
from surgvision.formats.graph_dataset import read_graph_dataset, sequences_named
from surgvision.graphs.contract import GraphModel
from surgvision.graphs.options import GraphTrainOptions
from surgvision.graphs.pairs import triplet_counts
from surgvision.graphs.scenes import GraphDataset, Scene
from surgvision.graphs.storage import new_model, save_model
from surgvision.output import new_folder
from surgvision.progress import SILENT, Progress

_FITTING = 0.88  # of the time; the rest is for reading, scoring and saving


def graph_train(
    dataset: Path,
    out: Path,
    options: GraphTrainOptions = GraphTrainOptions(),
    progress: Progress = SILENT,
) -> dict[str, Any]:
    """Returns the model's card."""
    started = time.monotonic()
    data = read_graph_dataset(dataset, skip_broken=options.skip_broken)
    held_out = sequences_named(data, options.validation)
    scenes = training_scenes(data, held_out)
    with new_folder(out) as folder:
        for problem in data.problems:
            progress.log(f"Left out {problem}")
        progress.log(f"Training on {len(scenes)} frames, {data.contents}.")
        model = counted_model(data, scenes, options)
        model.fit(scenes, _FITTING * 60 * options.minutes, progress.within(0, 0.9))
        progress.advance("Scoring the held-out sequences", 0.9)
        scores = validate(model, data.scenes(held_out)) if held_out else None
        progress.advance("Saving", 1)
        facts = {
            "dataset": data.name,
            "cases": list(dict.fromkeys(scene.sequence for scene in scenes)),
            "frames": len(scenes),
            "left_out": data.problems,
            "step_s": _usual_step_s(data),
            "validation": scores and {"sequences": held_out, **scores},
            "device": best_device(),
            "seconds": round(time.monotonic() - started, 2),
        }
        return save_model(model, folder, facts)


def training_scenes(data: GraphDataset, held_out: Sequence[str]) -> list[Scene]:
    scenes = [
        scene
        for scene in data.scenes(name for name in data.sequences if name not in held_out)
        if scene.is_labelled
    ]
    if not any(scene.edges for scene in scenes):
        raise InputError(
            f"{data.name} has no labelled interaction outside the validation sequences."
        )
    return scenes


def counted_model(
    data: GraphDataset, scenes: Sequence[Scene], options: GraphTrainOptions
) -> GraphModel:
    """An untrained model that knows which triplets occur in these scenes."""
    model = new_model(data.vocabulary, options, data.has_frames)
    model.triplets.copy_(torch.from_numpy(triplet_counts(scenes, data.vocabulary)))
    return model


def validate(model: GraphModel, scenes: Sequence[Scene]) -> dict[str, Any]:
    questions = [scene.question() for scene in scenes]
    ways = {"given_boxes": True} | ({"own_boxes": False} if model.uses_pixels else {})
    return {
        name: score_graphs(scenes, model.predict(questions, given), model.vocabulary)
        for name, given in ways.items()
    }


def _usual_step_s(data: GraphDataset) -> float:
    steps = np.concatenate(
        [np.diff([scene.time_s for scene in scenes]) for scenes in data.sequences.values()]
    )
    return float(steps.min()) if steps.size else 1.0
