"""Importing, marking, training and predicting scene graphs."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from apps.datasets.models import Dataset
from apps.graphs import editing
from apps.graphs.models import MARK_STEP_S, GraphDataset, GraphModel, GraphResult, Marking
from apps.jobs.lifecycle import Publish
from apps.jobs.models import Job
from apps.recordings.models import Recording
from apps.studies.models import Study
from surgvision.errors import InputError
from surgvision.formats.graph_dataset import read_graph_dataset
from surgvision.formats.graph_lines import GRAPHS, read_graphs
from surgvision.formats.graph_marks import write_marks
from surgvision.graphs import scenes
from surgvision.graphs.from_masks import boxed_tools
from surgvision.graphs.moments import scene_of
from surgvision.graphs.options import GraphOptions, GraphTrainOptions, PickOptions, StudyOptions
from surgvision.graphs.viewing import write_predicted, write_sequence
from surgvision.progress import Progress
from surgvision.recording import open_recording
from workers.steps.recordings import check, checked_recording

Chosen = TypeVar("Chosen", GraphTrainOptions, StudyOptions)


def import_dataset(job: Job, progress: Progress) -> Publish:
    dataset = job.inputs_of(GraphDataset).get()
    progress.advance("Reading the labels", 0)
    data = read_graph_dataset(dataset.sources(), skip_broken=True)
    imported = _describe(data)
    words = {} if data.problems else imported["vocabulary"]  # the user decides whether to go on
    return lambda: GraphDataset.objects.filter(pk=dataset.pk).update(imported=imported, words=words)


def pick(job: Job, progress: Progress) -> Publish:
    video = open_recording(checked_recording(job).files.folder, with_log=False).video
    progress.advance("Loading the network", 0)
    from surgvision.graphs.picking import pick_frames

    pick_frames(video, job.attempt_folder, PickOptions(**job.options), progress)
    return lambda: job.inputs_of(Marking).update(picks_job=job)


def boxes(job: Job, progress: Progress) -> Publish:
    marking, labels = job.inputs_of(Marking).get(), job.inputs_of(Dataset).get()
    moments = list(boxed_tools(labels.folder, marking.times_s(), MARK_STEP_S))
    return lambda: editing.add_boxes(marking, moments)


def train(job: Job, progress: Progress) -> Publish:
    dataset, earlier = job.inputs_of(GraphDataset).get(), job.inputs_of(GraphModel).first()
    locked = {case.name for case in job.project.cases.filter(is_locked=True)}
    if earlier and (seen := sorted(locked & set(earlier.card["cases"]))):
        raise InputError(f"{earlier} has learnt from {seen[0]}, which is locked as test data.")
    with _sources(job, dataset, progress.within(0, 0.05)) as (sources, cases):
        from surgvision.graphs.train import graph_train

        options = _holding_out(GraphTrainOptions(**job.options), cases, locked)
        start_from = earlier.folder if earlier else None
        card = graph_train(
            sources, job.attempt_folder, options, progress.within(0.05, 1), start_from
        )
    return lambda: GraphModel.publish(
        job, f"Interactions from {dataset}", card=card, dataset=dataset, started_from=earlier
    )


def study(job: Job, progress: Progress) -> Publish:
    dataset = job.inputs_of(GraphDataset).get()
    locked = {case.name for case in job.project.cases.filter(is_locked=True)}
    with _sources(job, dataset, progress.within(0, 0.05), without=locked) as (sources, cases):
        from surgvision.graphs.study import graph_study

        options = _holding_out(StudyOptions(**job.options), cases, set())
        report = graph_study(sources, job.attempt_folder, options, progress.within(0.05, 1))
    return lambda: Study.publish(job, job.name, report=report)


def graph_recording(job: Job, progress: Progress) -> Publish:
    recording, model = checked_recording(job), job.inputs_of(GraphModel).get()
    progress.advance("Loading the model", 0)
    from surgvision.graphs.predict import graph

    source, case = recording.files.folder, str(recording.case)
    report = graph(source, model.folder, job.attempt_folder, GraphOptions(), progress, case)
    vocabulary = scenes.vocabulary_from(model.card["vocabulary"])
    write_predicted(job.attempt_folder, vocabulary, report["step_s"])
    report |= {name: recording.facts[name] for name in ("size", "duration_s")}
    return lambda: GraphResult.publish(
        job,
        f"Interactions in {recording}",
        model=model,
        recording=recording,
        marking=model.dataset_for_corrections().marking_of(recording),
        report=report,
    )


def graph_sequence(job: Job, progress: Progress) -> Publish:
    dataset, model = job.inputs_of(GraphDataset).get(), job.inputs_of(GraphModel).get()
    progress.advance("Loading the model", 0)
    from surgvision.evaluation.graphs import score_graphs
    from surgvision.graphs.predict import graph

    options, folder = GraphOptions(**job.options | {"skip_broken": True}), job.attempt_folder
    report = graph(dataset.sources(), model.folder, folder, options, progress.within(0, 0.9))
    progress.advance("Making a video of the frames", 0.9)
    data = read_graph_dataset(dataset.sources(), skip_broken=True)
    truth, vocabulary = (
        data.scenes(options.sequences),
        scenes.vocabulary_from(model.card["vocabulary"]),
    )
    write_predicted(folder, vocabulary, report["step_s"], truth[0].time_s)
    report |= write_sequence(folder, truth, data.vocabulary, report["step_s"])
    report["scores"] = score_graphs(truth, read_graphs(folder / GRAPHS), vocabulary)
    name = options.sequences[0]
    return lambda: GraphResult.publish(
        job, f"Interactions in {name}", model=model, dataset=dataset, sequence=name, report=report
    )


def synthesise(job: Job, progress: Progress) -> Publish:
    from surgvision.synthetic.interactions import make_graph_dataset, make_operation

    recording, dataset = job.inputs_of(Recording).get(), job.inputs_of(GraphDataset).get()
    for folder in (recording.files.folder, dataset.files.folder):
        shutil.rmtree(folder, ignore_errors=True)
    progress.advance("Painting a synthetic dataset", 0)
    make_graph_dataset(dataset.files.folder)
    make_operation(recording.files.folder, seed=8, progress=progress.within(0.2, 0.9))
    return check(job, progress.within(0.9, 1))


def _describe(data: scenes.GraphDataset) -> dict[str, Any]:
    every = data.scenes(data.sequences)
    nodes = {(node.kind, node.name) for scene in every for node in scene.nodes}
    return {
        "vocabulary": asdict(data.vocabulary),
        "used": {
            "tools": sorted(name for kind, name in nodes if kind == "tool"),
            "tissues": sorted(name for kind, name in nodes if kind == "tissue"),
            "interactions": sorted(
                {n for scene in every for edge in scene.edges for n in edge.scores}
            ),
        },
        "sequences": [
            {
                "name": name,
                "case": data.case_of(name),
                "frames": len(frames),
                "labelled": sum(scene.is_labelled for scene in frames),
            }
            for name, frames in data.sequences.items()
        ],
        "contents": data.contents,
        "has_frames": data.has_frames,
        "synthetic": data.is_synthetic,
        "problems": [each.removeprefix("files/") for each in data.problems],
    }


@contextmanager
def _sources(
    job: Job, dataset: GraphDataset, progress: Progress, without: Collection[str] = ()
) -> Iterator[tuple[list[Path], dict[str, str]]]:
    """The imported files and today's marks, as folders; and the case of each sequence."""
    cases = {each["name"]: each["case"] for each in dataset.sequences()}
    sources, marked = dataset.sources() if cases else [], {}
    for marking in dataset.markings.select_related("recording__case"):
        if marking.moments and str(marking.recording.case) not in without:
            name = f"{marking.recording} ({marking.recording_id.hex[:4]})"
            marked[name], cases[name] = marking, str(marking.recording.case)
    job.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".attempt-{job.attempt}.", dir=job.folder) as scratch:
        if marked:
            stage = progress.stage("Collecting the marked frames", 0, 1)
            found = (each for name, marking in marked.items() for each in _scenes(name, marking))
            write_marks(
                folder := Path(scratch, "marks"),
                stage.over(found, sum(len(each.moments) for each in marked.values())),
                dataset.vocabulary,
                cases,
                synthetic=all(each.recording.facts["synthetic"] for each in marked.values()),
            )
            sources.append(folder)
        if not sources:
            raise InputError(f"{dataset} has no frames to learn from.")
        yield sources, cases


def _scenes(name: str, marking: Marking) -> Iterator[tuple[scenes.Scene, str | None]]:
    by_frame, vocabulary = (
        {each.frame: each for each in marking.moments},
        marking.dataset.vocabulary,
    )
    video = open_recording(marking.recording.files.folder, with_log=False).video
    for frame in islice(video.frames(), max(by_frame) + 1):
        if moment := by_frame.get(frame.index):
            scene = scene_of(moment, name, frame.size, vocabulary)
            yield replace(scene, pixels=frame.pixels), moment.author


def _holding_out(options: Chosen, cases: dict[str, str], locked: set[str]) -> Chosen:
    """A form names cases, where the library takes sequences."""
    held_out = tuple(name for name, case in cases.items() if case in {*options.validation, *locked})
    return options.model_copy(update={"validation": held_out, "skip_broken": True})


STEPS = {
    "graph-import": import_dataset,
    "graph-pick": pick,
    "graph-boxes": boxes,
    "graph-train": train,
    "graph-study": study,
    "graph": graph_recording,
    "graph-sequence": graph_sequence,
    "graph-synthesise": synthesise,
}
