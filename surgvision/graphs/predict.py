"""`graph`: a scene graph for each frame of a dataset or a video."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from surgvision.background import ahead
from surgvision.device import best_device
from surgvision.errors import InputError
from surgvision.formats.graph_dataset import read_graph_dataset
from surgvision.formats.graph_lines import GRAPHS, read_graphs, write_graphs
from surgvision.formats.manifest import MANIFEST
from surgvision.formats.video import Video
from surgvision.graphs.fit import Card, require_detector, require_words
from surgvision.graphs.moments import predicted_moments
from surgvision.graphs.options import GraphOptions
from surgvision.graphs.sampling import sampled
from surgvision.graphs.scenes import Scene, Vocabulary
from surgvision.graphs.splits import sequences_named
from surgvision.graphs.storage import load_model
from surgvision.graphs.timeline import TIMELINE, Episode, episodes, write_timeline
from surgvision.output import WEIGHTS, new_folder, sha256, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import open_recording


@dataclass(frozen=True)
class _Source:
    questions: Iterable[Scene]
    count: int
    cases: list[str]
    end_s: float = float("inf")


def graph(
    source: Path | Sequence[Path],
    model: Path,
    out: Path,
    options: GraphOptions = GraphOptions(),
    progress: Progress = SILENT,
    case: str | None = None,
) -> dict[str, Any]:
    """`source` is a dataset, a recording folder or a video. Returns the report."""
    started = time.monotonic()
    network, card = load_model(model)
    if isinstance(source, Path) and _is_video(source):
        given = _video(source, card, options, case)
    else:
        given = _dataset(source, card, options)
    with new_folder(out) as folder:
        asked = progress.stage("Finding interactions", 0, 1).over(given.questions, given.count)
        count = write_graphs(folder / GRAPHS, network.predict(asked, options.given_boxes))
        found = _episodes(folder / GRAPHS, network.vocabulary, card["step_s"], given.end_s)
        write_timeline(folder / TIMELINE, found)
        facts = {
            "frames": count,
            "step_s": card["step_s"],
            "seen_in_training": [name for name in given.cases if name in card["cases"]],
            "model": {
                "sha256": sha256(model / WEIGHTS),
                "cases": card["cases"],
                "validation": card["validation"],
            },
            "options": options.model_dump(),
            "device": best_device(),
            "seconds": round(time.monotonic() - started, 2),
        }
        return write_report(folder, "graphs", facts)


def _is_video(path: Path) -> bool:
    return (path / MANIFEST).is_file() or not (path.is_dir() or path.suffix.lower() == ".zip")


def _dataset(path: Path | Sequence[Path], card: Card, options: GraphOptions) -> _Source:
    data = read_graph_dataset(path, skip_broken=options.skip_broken)
    names = sequences_named(data, options.sequences) or list(data.sequences)
    questions = [scene.question() for scene in data.scenes(names)]
    if card["uses_pixels"] or not options.given_boxes:
        require_detector(card, is_synthetic=data.is_synthetic)
    nodes = {(node.kind, node.name) for scene in questions for node in scene.nodes}
    tools, tissues = ([name for kind, name in nodes if kind == each] for each in ("tool", "tissue"))
    require_words(card, data.name, tissues=tissues, tools=tools)
    if card["vocabulary"]["tissues_have_boxes"] != data.vocabulary.tissues_have_boxes:
        raise InputError(
            f"The model's vocabulary does not fit {data.name}: one boxes tissues, and one does not."
        )
    if card["uses_pixels"] and not data.has_frames:
        raise InputError(f"The model looks at frames, and {data.name} has none.")
    return _Source(questions, len(questions), list(dict.fromkeys(map(data.case_of, names))))


def _video(path: Path, card: Card, options: GraphOptions, case: str | None) -> _Source:
    if options.given_boxes or options.sequences:
        raise InputError(f"{path.name} is a video, and has neither boxes nor sequences to choose.")
    name, is_synthetic = path.resolve().stem, False
    if path.is_dir():
        recording = open_recording(path, with_log=False)
        video, is_synthetic = recording.video, recording.manifest.synthetic
        case = case or recording.manifest.case
    else:
        video = Video(path)
    require_detector(card, is_synthetic=is_synthetic)
    questions = ahead(
        Scene(name, frame.index, frame.time_s, frame.size, pixels=frame.pixels)
        for frame in sampled(video, card["step_s"])
    )
    count = round(video.duration_s / card["step_s"])
    return _Source(questions, count, [case or name], video.duration_s)


def _episodes(
    graphs: Path, vocabulary: Vocabulary, step_s: float, end_s: float
) -> Iterator[tuple[str, list[Episode]]]:
    for name, scenes in groupby(read_graphs(graphs), lambda scene: scene.sequence):
        yield name, episodes(predicted_moments(scenes, vocabulary, step_s), step_s, end_s)
