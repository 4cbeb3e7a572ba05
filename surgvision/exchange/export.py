"""`export`: one file from an output of `label`, `track`, `graph`, `train` or `graph-train`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from surgvision.errors import InputError
from surgvision.exchange.burning import burn_prediction, burn_tracks
from surgvision.exchange.masks import export_masks
from surgvision.exchange.options import ExportOptions
from surgvision.exchange.poses import export_poses
from surgvision.exchange.sources import open_frames, open_video
from surgvision.exchange.tables import export_tables
from surgvision.formats.model_file import pack_model
from surgvision.output import read_report
from surgvision.progress import SILENT, Progress
from surgvision.segmentation.model import EXPORTED, open_model


def export(
    folder: Path,
    out: Path,
    options: ExportOptions = ExportOptions(),
    progress: Progress = SILENT,
    *,
    source: Path | None = None,
) -> None:
    """`source` is what the output was made from, for the formats that need its pictures or log."""
    if options.suffix == ".zip" and out.suffix.lower() != ".zip":
        raise InputError(f"This export is a zip of several files. End {out.name} in .zip.")
    with new_file(out) as path:
        if options.format == "model":
            pack_model(folder, path)
        elif options.format == "onnx":
            shutil.copyfile(open_model(folder).folder / EXPORTED, path)
        elif options.format == "csv":
            export_tables(folder, path)
        elif (report := read_report(folder))["kind"] == "graphs" and options.format == "video":
            burn_prediction(folder, open_video(source), path, progress)
        elif report["kind"] not in ("labels", "tracks"):
            raise InputError(f"{folder} holds no tracks. Give an output of `label` or `track`.")
        elif options.format == "slicer":
            export_poses(folder, source, path, progress)
        elif options.format == "video":
            burn_tracks(folder, open_frames(source, report), path, progress)
        else:
            frames = open_frames(source, report) if source or options.frames else None
            export_masks(folder, frames, path, options.format, options, progress)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yields a path in a scratch folder, which becomes `path` only if the block succeeds."""
    if path.exists():
        raise InputError(f"{path} already exists. Choose a new name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as scratch:
        yield Path(scratch, "whole")
        Path(scratch, "whole").replace(path)
