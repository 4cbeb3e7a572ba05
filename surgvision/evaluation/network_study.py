"""The paper's other tables: each network's masks, and its angles against the tracker's."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from surgvision.errors import InputError
from surgvision.evaluation.masks import is_seen_in_training, score
from surgvision.evaluation.plots import bars
from surgvision.evaluation.reference import Reference, frame_stems
from surgvision.evaluation.tables import NONE, Run, Table
from surgvision.options import Architecture, NetworkStudyOptions, TrackOptions, TrainOptions
from surgvision.output import new_folder, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import open_recording
from surgvision.segmentation.networks import NETWORKS, PAPER_NETWORKS
from surgvision.segmentation.train import train
from surgvision.segmentation.training_data import open_training_set
from surgvision.tracking.track import track

_MASKS = {"dice": "Dice", "jaccard": "Jaccard"}
_ANGLES = {"vision": "Vision alone (°)", "fusion": "Fusion (°)", "log": "Tracker alone (°)"}
_RUN_UP_S = 1.0  # tracked before each marked frame, for names and fusion to settle
_ALL = "All"
Values = dict[str, list[float]]


@dataclass(frozen=True)
class HeldOut:
    recording: Path
    reference: Path | Sequence[Path]
    case: str | None = None  # in place of the recording's own


def network_study(
    data: Sequence[Path],
    held_out: Sequence[HeldOut],
    out: Path,
    options: NetworkStudyOptions = NetworkStudyOptions(),
    progress: Progress = SILENT,
) -> dict[str, Any]:
    """Trains each network on `data` for the same time, and scores it on other cases."""
    sets = [open_training_set(folder) for folder in data]
    lineage = {
        "cases": sorted({case for each in sets for case in each.cases}),
        "videos": [video for each in sets for video in each.videos],
    }
    tests = [(each, *_plan(each, lineage)) for each in held_out]
    with new_folder(out) as folder:
        networks, notes = _obtainable(options, progress)
        values: dict[tuple[str, str], Values] = defaultdict(lambda: defaultdict(list))
        for index, arch in enumerate(networks):
            part = progress.within(index / len(networks), (index + 1) / len(networks))
            part.log(f"Network {index + 1} of {len(networks)}: {arch}.")
            for case, found in _trial(arch, data, tests, options, part, folder):
                for measure, more in found.items():
                    for group in (_ALL, case):
                        values[arch, group][measure] += more
        cases = sorted({case for _, case, _ in tests})
        groups = [_ALL, *cases] if len(cases) > 1 else [_ALL]
        tables = [
            _table("masks", "Masks: mean (SD over frames)", _MASKS, 3, values, networks, groups),
            _table(
                "angles", "Angle error: mean (SD over tools)", _ANGLES, 2, values, networks, groups
            ),
        ]
        runs = [
            Run(arch, _ALL, options.seed, {"dice": float(np.mean(values[arch, _ALL]["dice"]))})
            for arch in networks
        ]
        start = ", from scratch" if options.from_scratch else ""
        summary = (
            f"Each network learnt from {', '.join(lineage['cases'])} for {options.minutes:g} min"
            f"{start}, and was scored on {', '.join(cases)}."
        )
        facts = {
            "summary": " ".join([summary, *notes]),
            "tables": [table.write(folder) for table in tables],
            "plots": [bars(folder / "dice.svg", runs, "dice", "Dice")],
            "options": options.model_dump(),
        }
        return write_report(folder, "study", facts)


def _plan(test: HeldOut, lineage: dict[str, Any]) -> tuple[str, set[int]]:
    """Its case, and the frames to track. Whatever is wrong with it is found before any training."""
    recording = open_recording(test.recording)
    case, video = test.case or recording.case, recording.video
    if is_seen_in_training({"case": case, "inputs": recording.input_hashes(), "model": lineage}):
        raise InputError(f"{case} is among the training data, so it cannot test. Use another case.")
    reference = Reference(test.reference, frame_stems(len(video)))
    if not any(reference.mask(stem, video.size).any() for stem in reference.stems):
        raise InputError(f"{reference.name} marks no tool in any frame of {case}.")
    run_up = round(_RUN_UP_S * video.rate)
    return case, {
        max(0, int(stem) - back) for stem in reference.stems for back in range(run_up + 1)
    }


def _obtainable(
    options: NetworkStudyOptions, progress: Progress
) -> tuple[list[Architecture], list[str]]:
    networks, notes = [], []
    for arch in dict.fromkeys(options.networks):
        try:
            NETWORKS[arch](not options.from_scratch)
        except InputError as error:
            progress.log(problem := str(error))
            notes.append(f"{arch} is left out: its pretrained weights could not be downloaded.")
        else:
            networks.append(arch)
    if not networks:
        raise InputError(problem)
    return networks, notes


def _trial(
    arch: Architecture,
    data: Sequence[Path],
    tests: Sequence[tuple[HeldOut, str, set[int]]],
    options: NetworkStudyOptions,
    progress: Progress,
    within: Path,
) -> list[tuple[str, Values]]:
    training = TrainOptions(arch=arch, **options.model_dump(exclude={"networks"}))
    tracking = TrackOptions(masks=True, method="paper" if arch in PAPER_NETWORKS else "fast")
    found = []
    with tempfile.TemporaryDirectory(dir=within) as scratch:
        train(data, model := Path(scratch, "model"), training, progress.within(0, 0.8))
        for index, (test, case, frames) in enumerate(tests):
            part = progress.within(*(0.8 + 0.2 * (index + np.arange(2)) / len(tests)).tolist())
            tracks = Path(scratch, str(index))
            try:
                track(test.recording, model, tracks, tracking, part, only=frames)
            except InputError as error:  # a weak network is a result, not a failure of the study
                progress.log(f"{arch} on {case} is scored without the log. {error}")
                blind = tracking.model_copy(update={"tracker": False})
                track(test.recording, model, tracks, blind, part, only=frames)
            found.append((case, score(tracks, test.reference).values()))
    return found


def _table(
    name: str,
    title: str,
    measures: dict[str, str],
    digits: int,
    values: dict[tuple[str, str], Values],
    networks: Sequence[str],
    groups: Sequence[str],
) -> Table:
    def cell(found: list[float]) -> str:
        spread = f" ({np.std(found, ddof=1):.{digits}f})" if len(found) > 1 else ""
        return f"{np.mean(found):.{digits}f}{spread}" if found else NONE

    def row(arch: str, group: str) -> list[Any]:
        found = [values[arch, group][measure] for measure in measures]
        return [arch, group, len(found[0]), *map(cell, found)]

    columns = {"network": "Network", "held_out": "Held out", "n": "n", **measures}
    return Table(name, title, columns, [row(arch, group) for group in groups for arch in networks])
