"""Exports, and imports of annotations and models."""

from pathlib import Path

from surgvision.exchange.options import AnnotationOptions, ExportOptions
from surgweb.commands.arguments import AddCommand, Arguments, add_options, chosen_options
from surgweb.terminal import TerminalProgress

_SOURCE = "The recording folder, video or folder of images that it was made from."


def add_commands(command: AddCommand) -> None:
    export = command("export", _export, "Write an output or a model as one file, named by --out.")
    export.add_argument("folder", type=Path, help="An output of another command.")
    export.add_argument("--source", type=Path, help=_SOURCE)
    add_options(export, ExportOptions)

    outlines = command("import-annotations", _annotations, "Make training data from outlines.")
    outlines.add_argument("file", type=Path, help="From VIA, COCO or CVAT, or a folder of masks.")
    outlines.add_argument("--source", type=Path, required=True, help=_SOURCE)
    add_options(outlines, AnnotationOptions)

    model = command("import-model", _model, "Check and unpack a model that was exported.")
    model.add_argument("file", type=Path)
    model.add_argument("--out", type=Path, required=True, help="A new folder for the model.")


def _export(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.exchange.export import export

    options = chosen_options(arguments, ExportOptions)
    export(arguments.folder, arguments.out, options, progress, source=arguments.source)


def _annotations(arguments: Arguments, progress: TerminalProgress) -> None:
    from surgvision.exchange.annotated import import_annotations

    options = chosen_options(arguments, AnnotationOptions)
    import_annotations(arguments.file, arguments.source, arguments.out, options, progress)


def _model(arguments: Arguments, _: TerminalProgress) -> None:
    from surgvision.exchange.model_import import import_model

    import_model(arguments.file, arguments.out)
