"""`graph-study`: one table that compares variants on the user's own data."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from sklearn.manifold import TSNE
from torch_geometric.data import Data

from surgvision.errors import InputError
from surgvision.evaluation.graphs import score_graphs
from surgvision.evaluation.plots import bars, clusters
from surgvision.evaluation.tables import Run, write_csv, write_tables
from surgvision.formats.graph_dataset import read_graph_dataset
from surgvision.graphs.options import GraphTrainOptions, StudyOptions
from surgvision.graphs.paper.model import PaperModel
from surgvision.graphs.paper.sources import Pictures
from surgvision.graphs.scenes import GraphDataset, Scene
from surgvision.graphs.splits import each_case, sequences_named, training_scenes
from surgvision.graphs.train import counted_model
from surgvision.graphs.words import spoken
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress

Variants = dict[str, dict[str, Any]]
_SMOOTHED = {", smoothed": True, "": False}
_INTERACTIONS = {
    "interaction_map": "mAP",
    "accuracy": "Accuracy",
    "recall": "Recall",
    "triplet_accuracy": "Triplet accuracy",
    "paper_map": "Paper's mAP",
    "hinge": "Hinge",
    "paper_recall": "Paper's recall",
    "auc": "AUC",
}
_DETECTION = {"detection_map50": "Detection mAP50"}
STUDIES: dict[str, Variants] = {
    "networks": {
        "Default": {"method": "default"},
        "Paper": {"method": "paper"},
        "GPNN": {"method": "gpnn"},
        "GraphSage with readout": {"method": "graphsage"},
        "GAT": {"method": "gat"},
        "Hierarchical pooling": {"method": "hpooling"},
    },
    "ablation": {
        "GPNN, smoothing, attention, SageConv": {"method": "paper"},
        "GPNN, smoothing, attention": {"method": "gpnn-attention"},
        "GPNN, smoothing": {"method": "gpnn"},
        "GPNN": {"method": "gpnn", "smoothing": False},
    },
    "features": {
        f"{kind.title()}{ending}": {"method": "paper", "features": kind, "smoothing": smoothing}
        for kind in ("classifier", "detector", "segmenter", "multitask")
        for ending, smoothing in _SMOOTHED.items()
    },
    "detectors": {
        f"{name}{ending}": {"method": "paper", "detector": name.lower(), "smoothing": smoothing}
        for name in ("SSD", "YOLOv3")
        for ending, smoothing in _SMOOTHED.items()
    },
}


def graph_study(
    dataset: Path | Sequence[Path],
    out: Path,
    options: StudyOptions = StudyOptions(),
    progress: Progress = SILENT,
) -> dict[str, Any]:
    """Writes the tables and plots, and returns the report, which holds every run's scores."""
    started = time.monotonic()
    data = read_graph_dataset(dataset, skip_broken=options.skip_broken)
    if options.study in ("features", "detectors") and not data.has_frames:
        raise InputError(f"A study of {options.study} needs frames, and {data.name} has none.")
    splits = [sequences_named(data, options.validation)] if options.validation else each_case(data)
    is_detection = options.study == "detectors"
    variants = STUDIES[options.study] | (
        {} if is_detection else {"Lookup by tool": {"method": "lookup"}}
    )
    runs: list[Run] = []
    plots = []
    with new_folder(out) as folder:
        for number, held_out in enumerate(splits):
            split = _Split(data, held_out, 60 * options.minutes)
            for index, (name, variant) in enumerate(variants.items()):
                progress.advance(name, (number + index / len(variants)) / len(splits))
                chosen = GraphTrainOptions(**variant)
                scores = (
                    [split.detection(chosen)]
                    if is_detection
                    else split.interactions(chosen, options.seeds)
                )
                runs += [
                    Run(name, " ".join(held_out), seed, each) for seed, each in enumerate(scores)
                ]
            if number == 0 and options.study == "features":
                plots.append(split.tsne(folder))
        measures = _DETECTION if is_detection else _INTERACTIONS
        plots.insert(0, bars(folder / "scores.svg", runs, *next(iter(measures.items()))))
        progress.advance("Done", 1)
        facts = {
            "dataset": data.name,
            "options": options.model_dump(),
            "tables": write_tables(folder, runs, measures),
            "plots": plots,
            "runs": [vars(run) for run in runs],
        }
        return write_report(
            folder, "study", facts | {"seconds": round(time.monotonic() - started, 2)}
        )


class _Split:
    """One division into training and held-out sequences, with the features that variants share."""

    def __init__(self, data: GraphDataset, held_out: Sequence[str], seconds: float) -> None:
        self._data, self._seconds = data, seconds
        self._training, self._truth = training_scenes(data, held_out), data.scenes(held_out)
        self._questions = [scene.question() for scene in self._truth]
        self._pictures = Pictures(self._training, data.vocabulary) if data.has_frames else None
        self._graphs: dict[tuple[str, bool], tuple[list[Data], list[Data]]] = {}

    def detection(self, options: GraphTrainOptions) -> dict[str, Any]:
        model = counted_model(self._data, self._training, options)
        assert isinstance(model, PaperModel) and model.detector and self._pictures
        model.detector.fit(self._pictures, self._seconds, SILENT.stage("", 0, 1))
        scores = self._score([model.detected(scene) for scene in self._questions])
        return {name: scores[name] for name in ("tools", *_DETECTION)}

    def interactions(self, options: GraphTrainOptions, seeds: int) -> Iterator[dict[str, Any]]:
        """With given boxes, so that a variant is not judged by its detector."""
        if options.method in ("default", "lookup"):
            model = counted_model(self._data, self._training, options)
            model.fit_interactions(self._training, self._seconds, SILENT)
            yield self._score(list(model.predict(self._questions, given_boxes=True)))
            return
        for seed in range(seeds):
            model = counted_model(
                self._data, self._training, options.model_copy(update={"seed": seed})
            )
            assert isinstance(model, PaperModel)
            training, held_out = self._features(model)
            model.fit_network(self._training, training, self._seconds, SILENT.stage("", 0, 1))
            yield self._score(list(map(model.answer, self._questions, held_out)))

    def tsne(self, folder: Path) -> dict[str, str]:
        """The held-out nodes' features, laid out in two dimensions."""
        names = [spoken(node.name) for scene in self._questions for node in scene.nodes]
        panels = {}
        for (kind, smoothing), (_, graphs) in self._graphs.items():
            pairs = zip(self._questions, graphs, strict=True)
            nodes = torch.cat([graph.x[: len(scene.nodes)] for scene, graph in pairs])
            tsne = TSNE(perplexity=min(30, len(names) / 3), random_state=0)
            panels[kind.title() + ", smoothed" * smoothing] = tsne.fit_transform(
                nodes.cpu().numpy()
            )
        rows = (
            [panel, name, *place]
            for panel, places in panels.items()
            for name, place in zip(names, places.round(2), strict=True)
        )
        write_csv(folder / "tsne.csv", ["features", "name", "x", "y"], rows)
        return clusters(folder / "tsne.svg", panels, names, "t-SNE of the held-out nodes' features")

    def _features(self, model: PaperModel) -> tuple[list[Data], list[Data]]:
        key = (model.options.features, model.options.smoothing)
        if key not in self._graphs:
            if model.source and self._pictures:
                model.source.fit(self._pictures, self._seconds, SILENT.stage("", 0, 1))
            self._graphs[key] = (
                [model.graph(scene.question()) for scene in self._training],
                list(map(model.graph, self._questions)),
            )
        return self._graphs[key]

    def _score(self, predicted: list[Scene]) -> dict[str, Any]:
        return score_graphs(self._truth, predicted, self._data.vocabulary)
