"""Looking into labels, and mending them."""

import getpass
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from surgvision.errors import InputError
from surgvision.options import POOR_QUALITY, Click, FixOptions, StagesOptions
from surgweb.commands.arguments import AddCommand, Arguments, add_options, chosen_options
from surgweb.terminal import TerminalProgress

_LABELS = "An output of label."


def add_commands(command: AddCommand) -> None:
    stages = command("stages", _stages, "Draw every stage of both labelling methods on one frame.")
    stages.add_argument("labels", type=Path, help=_LABELS)
    add_options(stages, StagesOptions)

    review = command("review", _review, "List the worst labels, and accept, reject or fix them.")
    review.add_argument("labels", type=Path, help=_LABELS)
    review.add_argument("--worst", type=int, default=20, help="How many to list. (default: 20)")
    for flag, summary in (
        ("--accept", "Train on these frames, whatever their score."),
        ("--reject", "Never train on these frames."),
        ("--undo", "Take back the verdict or the fix on these frames."),
    ):
        review.add_argument(flag, type=int, nargs="+", default=[], metavar="FRAME", help=summary)
    review.add_argument("--fix", type=int, metavar="FRAME", help="Outline this frame anew.")
    review.add_argument(
        "--click",
        nargs=3,
        action="append",
        default=[],
        metavar=("X", "Y", "TOOL"),
        help="For --fix: a point on the tool of this number, or with 0 on no tool.",
    )


def _stages(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.labelling.stages import stages

    stages(arguments.labels, arguments.out, chosen_options(arguments, StagesOptions), progress)


def _review(arguments: Arguments, progress: TerminalProgress) -> Any:
    from surgvision.labelling.folder import Labels

    labels, by = Labels(arguments.labels), getpass.getuser()
    verdicts: dict[int, Any] = dict.fromkeys(arguments.undo)
    verdicts |= dict.fromkeys(arguments.accept, "accepted") | dict.fromkeys(
        arguments.reject, "rejected"
    )
    for frame in verdicts:  # so that one wrong number changes nothing
        labels.mask_path(frame)
    if arguments.fix is not None or arguments.click:
        options = _fix_options(arguments)
        from surgvision.labelling.fix import fix

        fix(arguments.labels, options, by, progress)
    for frame, verdict in verdicts.items():
        labels.decide(frame, verdict, by)
    return [
        asdict(label) | {"trains": label.is_fit(POOR_QUALITY)}
        for label in labels.worst_first()[: arguments.worst]
    ]


def _fix_options(arguments: Arguments) -> FixOptions:
    try:
        clicks = tuple(Click(x=x, y=y, tool=tool) for x, y, tool in arguments.click)
        return FixOptions(frame=arguments.fix, clicks=clicks)
    except ValidationError:
        raise InputError(
            "To fix a label, give --fix FRAME and at least one --click X Y TOOL."
        ) from None
