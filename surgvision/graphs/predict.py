"""`graph`: a scene graph for each frame of a dataset or a video."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from surgvision.background import ahead
from surgvision.device import best_device
from surgvision.errors import InputError
from surgvision.formats.graph_dataset import read_graph_dataset, sequences_named
from surgvision.formats.graph_lines import GRAPHS, write_graphs
from surgvision.formats.manifest import MANIFEST
from surgvision.formats.video import Video
from surgvision.graphs.contract import GraphModel
from surgvision.graphs.options import GraphOptions
from surgvision.graphs.scenes import GraphDataset, Scene
from surgvision.graphs.storage import load_model
from surgvision.output import WEIGHTS, new_folder, sha256, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import open_recording


def graph(
    source: Path,
    model: Path,
    out: Path,
    options: GraphOptions = GraphOptions(),
    progress: Progress = SILENT,
) -> dict[str, Any]:
    """`source` is a dataset, a recording folder or a video. Returns the report."""
    started = time.monotonic()
    network, card = load_model(model)
    if not (options.given_boxes or network.uses_pixels):
        raise InputError(
            f"{model.name} has seen no frames, so it cannot find tools. "
            "Give it a dataset and --given-boxes."
        )
    questions: Iterable[Scene]
    if video := _video(source):
        if options.given_boxes or options.sequences:
            raise InputError(
                f"{source.name} is a video, and has neither boxes nor sequences to choose."
            )
        names = [source.resolve().stem]
        questions = ahead(_sampled(video, names[0], card["step_s"]))
        count = round(video.duration_s / card["step_s"])
    else:
        data = read_graph_dataset(source, skip_broken=options.skip_broken)
        names = sequences_named(data, options.sequences) or list(data.sequences)
        questions = [scene.question() for scene in data.scenes(names)]
        _require_fit(data, questions, network)
        count = len(questions)
    with new_folder(out) as folder:
        asked = progress.stage("Finding interactions", 0, 1).over(questions, count)
        facts = {
            "frames": write_graphs(folder / GRAPHS, network.predict(asked, options.given_boxes)),
            "seen_in_training": [name for name in names if name in card["cases"]],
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


def _video(source: Path) -> Video | None:
    if (source / MANIFEST).is_file():
        return open_recording(source, with_log=False).video
    return None if source.is_dir() or source.suffix.lower() == ".zip" else Video(source)


def _sampled(video: Video, name: str, step_s: float) -> Iterator[Scene]:
    """The first frame of each step, so that the video's own rate does not matter."""
    last_step = -1
    for frame in video.frames():
        if (step := int(frame.time_s / step_s + 1e-3)) > last_step:
            last_step = step
            yield Scene(name, frame.index, frame.time_s, frame.size, pixels=frame.pixels)


def _require_fit(data: GraphDataset, questions: list[Scene], model: GraphModel) -> None:
    known = model.vocabulary
    used = {(node.kind, node.name) for scene in questions for node in scene.nodes}
    if unknown := sorted(name for _, name in used - set(known.detectable)):
        raise InputError(
            f"The model's vocabulary does not fit {data.name}: it does not know "
            f"{', '.join(unknown)}. Its tools are {', '.join(known.tools)}."
        )
    if model.uses_pixels and not data.has_frames:
        raise InputError(f"The model looks at frames, and {data.name} has none.")
