"""Calibrating a rig."""

import argparse
from pathlib import Path
from typing import Any

from surgvision.calibration.options import BoardOptions, TipOptions
from surgvision.formats.mapping import read_mapping
from surgvision.formats.sections import checked
from surgvision.options import Options
from surgweb.commands.arguments import AddCommand, Arguments
from surgweb.terminal import TerminalProgress

_SEVERAL = {"stylus_tip_mm": ("X", "Y", "Z"), "corners": ("ACROSS", "DOWN"), "size": ("W", "H")}


def add_commands(command: AddCommand) -> None:
    tip = command("calibrate-tip", _tip, "Find a tool's tip from a pivot or a stylus recording.")
    tip.add_argument("source", type=Path, help="A tracker log, or a folder of 4×4 poses.")
    _add_flags(tip, TipOptions)

    camera = command("calibrate-camera", _camera, "Find the lens and hand-eye from a chessboard.")
    camera.add_argument("source", type=Path, help="A video, or scikit-surgery's folder of views.")
    camera.add_argument("--log", type=Path, help="The video's tracker log, for the hand-eye.")
    camera.add_argument("--out", type=Path, required=True, help="A new folder for the output.")
    _add_flags(camera, BoardOptions)


def _add_flags(parser: argparse.ArgumentParser, options: type[Options]) -> None:
    parser.add_argument("--mapping", type=Path, help="A TOML file that maps the log's columns.")
    for name, field in options.model_fields.items():
        how: dict[str, Any] = {"action": "store_true"} if field.annotation is bool else {}
        if name in _SEVERAL:
            how = {"nargs": len(_SEVERAL[name]), "metavar": _SEVERAL[name]}
        flag, summary = f"--{name.replace('_', '-')}", f"{field.title}. {field.description}"
        parser.add_argument(flag, default=field.default, help=summary, **how)


def _given(arguments: Arguments, options: type[Options]) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in options.model_fields}


def _tip(arguments: Arguments, _: TerminalProgress) -> Any:
    from surgvision.calibration.tip import calibrate_tip

    options = checked(TipOptions, _given(arguments, TipOptions), arguments.command)
    mapping = read_mapping(arguments.mapping) if arguments.mapping else None
    return calibrate_tip(arguments.source, options, mapping)


def _camera(arguments: Arguments, progress: TerminalProgress) -> Any:
    from surgvision.calibration.scope import calibrate_scope

    options = checked(BoardOptions, _given(arguments, BoardOptions), arguments.command)
    mapping = read_mapping(arguments.mapping) if arguments.mapping else None
    return calibrate_scope(
        arguments.source, arguments.out, options, progress, log=arguments.log, mapping=mapping
    )
