"""Scoring and comparing labels and tracks."""

from pathlib import Path
from typing import Any

from surgvision.errors import InputError
from surgvision.options import NetworkStudyOptions, Options, SampleOptions, ThresholdStudyOptions
from surgweb.commands.arguments import AddCommand, Arguments, add_options, chosen_options
from surgweb.commands.locks import require_unlocked
from surgweb.terminal import TerminalProgress

_REFERENCE = "A folder of masks, or a file from VIA, COCO or CVAT"


def add_commands(command: AddCommand) -> None:
    sample = command("sample", _sample, "Draw frames at random, to outline in VIA as a reference.")
    sample.add_argument("source", type=Path, help="A recording folder or a video.")
    add_options(sample, SampleOptions)

    evaluate = command("evaluate", _evaluate, "Score masks and angles against a reference.")
    evaluate.add_argument("output", type=Path, help="An output of label, or of track --masks.")
    evaluate.add_argument("--reference", type=Path, required=True, help=f"{_REFERENCE}.")

    compare = command(
        "compare", _compare, "Put the tools' motion in several recordings side by side."
    )
    compare.add_argument("outputs", type=Path, nargs="+", help="Outputs of track or label.")
    add_options(compare, Options)

    thresholds = command("threshold-study", _thresholds, "Try the paper's grid of θf and θb.")
    thresholds.add_argument("labels", type=Path, nargs="+", help="Outputs of label.")
    add_options(thresholds, ThresholdStudyOptions)

    networks = command(
        "network-study", _networks, "Train each network, and score masks and angles."
    )
    networks.add_argument("data", type=Path, nargs="+", help="What to train on, as for train.")
    networks.add_argument(
        "--test", type=Path, nargs="+", required=True, help="Recording folders of other cases."
    )
    add_options(networks, NetworkStudyOptions)
    for study in (thresholds, networks):
        study.add_argument(
            "--reference",
            type=Path,
            nargs="+",
            help=f"{_REFERENCE}, for each recording in turn. (default: its truth/)",
        )


def _sample(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.evaluation.reference import sample

    sample(arguments.source, arguments.out, chosen_options(arguments, SampleOptions), progress)


def _evaluate(arguments: Arguments, progress: TerminalProgress) -> Any:
    from surgvision.evaluation.masks import evaluate

    return evaluate(arguments.output, arguments.reference, progress)


def _compare(arguments: Arguments, _: TerminalProgress) -> None:
    from surgvision.evaluation.motion import compare

    compare(arguments.outputs, arguments.out)


def _thresholds(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.evaluation.threshold_study import threshold_study
    from surgvision.labelling.folder import Labels

    options = chosen_options(arguments, ThresholdStudyOptions)
    require_unlocked(arguments.labels)
    references = _references(
        arguments, [Labels(each).recording().folder for each in arguments.labels]
    )
    threshold_study(
        list(zip(arguments.labels, references, strict=True)), arguments.out, options, progress
    )


def _networks(arguments: Arguments, progress: TerminalProgress) -> None:
    options = chosen_options(arguments, NetworkStudyOptions)
    require_unlocked(arguments.data)
    references = _references(arguments, arguments.test)
    from surgvision.evaluation.network_study import HeldOut, network_study

    held_out = list(map(HeldOut, arguments.test, references))
    network_study(arguments.data, held_out, arguments.out, options, progress)


def _references(arguments: Arguments, recordings: list[Path]) -> list[Path]:
    from surgvision.formats.manifest import REFERENCE

    references: list[Path] = arguments.reference or [each / REFERENCE for each in recordings]
    if len(references) != len(recordings):
        raise InputError(f"Give one --reference for each of the {len(recordings)} recordings.")
    if absent := [each for each in references if not each.exists()]:
        raise InputError(f"{absent[0]} does not exist. Name a reference with --reference.")
    return references
