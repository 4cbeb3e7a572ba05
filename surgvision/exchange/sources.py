"""Opening what an output was made from, and making sure that it is still that."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from surgvision.errors import InputError
from surgvision.formats.images import ImageFolder
from surgvision.formats.video import Video
from surgvision.recording import Recording, content_hash, open_recording


def open_video(source: Path | None) -> Video:
    if source is None:
        raise InputError("This export needs the pictures. Give the recording or video as --source.")
    return open_recording(source, with_log=False).video if source.is_dir() else Video(source)


def open_frames(source: Path | None, report: dict[str, Any]) -> Video | ImageFolder:
    if source and source.is_dir() and not report["inputs"]:
        return ImageFolder(source)
    video = open_video(source)
    _require_unchanged((part.path for part in video.parts), report)
    return video


def open_tracked_recording(source: Path | None, report: dict[str, Any]) -> Recording:
    if "clock_offset_s" not in report:
        raise InputError("These tracks were made without a tracker log, so they have no 3D poses.")
    if source is None:
        raise InputError("This export needs the tracker log. Give the recording as --source.")
    recording = open_recording(source)
    manifest = recording.manifest
    names = set(manifest.files) - set(manifest.video_parts)
    _require_unchanged((source / name for name in names & set(report["inputs"])), report)
    tools = [tool["name"] for tool in report["tools"]]
    if manifest.tracker_log not in report["inputs"] or tools != [t.name for t in manifest.tools]:
        raise InputError("The recording has another log or other tools now. Track it again.")
    return recording


def _require_unchanged(paths: Iterable[Path], report: dict[str, Any]) -> None:
    for path in paths:
        if content_hash(path) not in report["inputs"].values():
            raise InputError(f"{path.name} is not the file that this output was made from.")
