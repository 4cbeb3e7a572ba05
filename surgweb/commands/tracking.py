"""Labelling, training and tracking."""

from pathlib import Path
from typing import Any

from surgvision.options import LabelOptions, TrackOptions, TrainOptions
from surgweb.commands.arguments import AddCommand, Arguments, add_options, chosen_options
from surgweb.terminal import TerminalProgress


def add_commands(command: AddCommand) -> None:
    label = command("label", _label, "Make tool masks from a recording's tracker log.")
    label.add_argument("recording", type=Path, help="A folder with recording.toml.")
    add_options(label, LabelOptions)

    train = command("train", _train, "Train a segmenter.")
    train.add_argument(
        "data", type=Path, nargs="+", help="Outputs of label, or folders with images/ and masks/."
    )
    train.add_argument(
        "--checkpoint", type=Path, help="Save progress to this file, and resume from it."
    )
    add_options(train, TrainOptions)

    track = command("track", _track, "Find each tool's mask, line and tip in every frame.")
    track.add_argument(
        "source", type=Path, help="A recording folder, a video or a folder of images."
    )
    track.add_argument("--model", type=Path, required=True, help="An output of train.")
    add_options(track, TrackOptions)

    evaluate = command("evaluate", _evaluate, "Score masks against reference masks.")
    evaluate.add_argument("output", type=Path, help="An output of label, or of track --masks.")
    evaluate.add_argument("--reference", type=Path, required=True, help="A folder of masks.")


def _label(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.labelling.label import label

    label(arguments.recording, arguments.out, chosen_options(arguments, LabelOptions), progress)


def _train(arguments: Arguments, progress: TerminalProgress) -> None:
    options = chosen_options(arguments, TrainOptions)
    from surgvision.segmentation.train import train

    train(arguments.data, arguments.out, options, progress, arguments.checkpoint)


def _track(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.tracking.track import track

    track(
        arguments.source,
        arguments.model,
        arguments.out,
        chosen_options(arguments, TrackOptions),
        progress,
    )


def _evaluate(arguments: Arguments, progress: TerminalProgress) -> Any:
    from surgvision.evaluation.masks import evaluate

    return evaluate(arguments.output, arguments.reference, progress)
