"""The `surgweb` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import json
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import ValidationError

from surgvision import __version__
from surgvision.errors import InputError
from surgvision.options import (
    GraphOptions,
    GraphTrainOptions,
    LabelOptions,
    Options,
    StudyOptions,
    TrackOptions,
    TrainOptions,
)
from surgweb.terminal import TerminalProgress

Chosen = TypeVar("Chosen", bound=Options)
Arguments = argparse.Namespace


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial output is removed
    try:
        with TerminalProgress() as progress:
            answer = arguments.run(arguments, progress)
    except InputError as error:
        print(f"surgweb: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"surgweb: {error.filename or 'error'}: {error.strerror or error}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    if answer is not None:
        print(json.dumps(answer, indent=2))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="surgweb",
        description="Label, train and track tools in surgical video.",
        epilog="Research software, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[Arguments, TerminalProgress], Any], summary: str
    ) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run, command=name)
        return subparser

    for name, summary in (
        ("serve", "Start the web app and its workers."),
        ("demo", "Serve, and analyse a synthetic recording."),
    ):
        command(name, _serve, summary).add_argument("--port", type=int, default=8000)

    command("inspect", _inspect, "Show how a file is understood.").add_argument("file", type=Path)

    label = command("label", _label, "Make tool masks from a recording's tracker log.")
    label.add_argument("recording", type=Path, help="A folder with recording.toml.")
    _add_options(label, LabelOptions)

    train = command("train", _train, "Train a segmenter.")
    train.add_argument(
        "data", type=Path, nargs="+", help="Outputs of label, or folders with images/ and masks/."
    )
    train.add_argument(
        "--checkpoint", type=Path, help="Save progress to this file, and resume from it."
    )
    _add_options(train, TrainOptions)

    track = command("track", _track, "Find each tool's mask, line and tip in every frame.")
    track.add_argument(
        "source", type=Path, help="A recording folder, a video or a folder of images."
    )
    track.add_argument("--model", type=Path, required=True, help="An output of train.")
    _add_options(track, TrackOptions)

    evaluate = command("evaluate", _evaluate, "Score masks against reference masks.")
    evaluate.add_argument("output", type=Path, help="An output of label, or of track --masks.")
    evaluate.add_argument("--reference", type=Path, required=True, help="A folder of masks.")

    dataset = "A folder or zip in the layout of EndoVis 2018 or CholecT50."
    graph_train = command("graph-train", _graph_train, "Train a model of tool-tissue interactions.")
    graph_train.add_argument("dataset", type=Path, help=dataset)
    _add_options(graph_train, GraphTrainOptions)

    graph = command("graph", _graph, "Find what each tool does to which tissue.")
    graph.add_argument("source", type=Path, help="A dataset, a recording folder or a video.")
    graph.add_argument("--model", type=Path, required=True, help="An output of graph-train.")
    _add_options(graph, GraphOptions)

    study = command("graph-study", _graph_study, "Compare graph methods in one table.")
    study.add_argument("dataset", type=Path, help=dataset)
    _add_options(study, StudyOptions)
    return parser


def _add_options(parser: argparse.ArgumentParser, options: type[Options]) -> None:
    parser.add_argument("--out", type=Path, required=True, help="A new folder for the output.")
    for name, field in options.model_fields.items():
        how: dict[str, Any] = {"help": f"{field.description} (default: {field.default})"}
        if field.annotation is bool:
            how["action"] = argparse.BooleanOptionalAction
        elif get_origin(field.annotation) is Literal:
            how["choices"] = get_args(field.annotation)
        elif get_origin(field.annotation) is tuple:
            how = {"help": field.description, "nargs": "+", "metavar": "NAME"}
        flag = (field.alias or name).replace("_", "-")
        parser.add_argument(f"--{flag}", dest=name, default=field.default, **how)


def _options(arguments: Arguments, options: type[Chosen]) -> Chosen:
    try:
        return options.model_validate(
            {name: getattr(arguments, name) for name in options.model_fields}
        )
    except ValidationError as error:
        finding = error.errors()[0]
        raise InputError(f"--{finding['loc'][0]} {finding['input']}: {finding['msg']}.") from None


def _serve(arguments: Arguments, _: TerminalProgress) -> None:
    from surgweb.serve import serve

    serve(arguments.port, with_demo=arguments.command == "demo")


def _inspect(arguments: Arguments, _: TerminalProgress) -> Any:
    from surgvision.formats.inspection import inspect

    return inspect(arguments.file)


def _label(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.labelling.label import label

    label(arguments.recording, arguments.out, _options(arguments, LabelOptions), progress)


def _train(arguments: Arguments, progress: TerminalProgress) -> None:
    options = _options(arguments, TrainOptions)
    from surgvision.segmentation.train import train

    train(arguments.data, arguments.out, options, progress, arguments.checkpoint)


def _track(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.tracking.track import track

    track(
        arguments.source,
        arguments.model,
        arguments.out,
        _options(arguments, TrackOptions),
        progress,
    )


def _evaluate(arguments: Arguments, progress: TerminalProgress) -> Any:
    from surgvision.evaluation.masks import evaluate

    return evaluate(arguments.output, arguments.reference, progress)


def _graph_train(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.graphs.train import graph_train

    graph_train(arguments.dataset, arguments.out, _options(arguments, GraphTrainOptions), progress)


def _graph(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.graphs.predict import graph

    graph(
        arguments.source,
        arguments.model,
        arguments.out,
        _options(arguments, GraphOptions),
        progress,
    )


def _graph_study(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.graphs.study import graph_study

    graph_study(arguments.dataset, arguments.out, _options(arguments, StudyOptions), progress)
