"""`inspect`: how a file is understood, by the readers that every command uses."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surgvision.formats.suffixes import (
    CAMERA_SUFFIXES,
    LOG_SUFFIXES,
    SEQUENCE_SUFFIXES,
    SLICER_TRANSFORM_SUFFIXES,
)
from surgvision.formats.text import read_start, require_file

if TYPE_CHECKING:
    from surgvision.formats.frames import Part
    from surgvision.formats.video import Video
    from surgvision.geometry.poses import TrackerLog

Facts = dict[str, Any]
_ANNOTATIONS = re.compile(
    r'(?i)shape_attributes|"_via_|"(regions|annotations|images|categories|licenses)"|<annotations'
)


# Each reader is imported when it is needed, which keeps the command under a second.
def inspect(path: Path, mapping: Path | None = None) -> Facts:
    """`mapping` is a TOML file that says how to read a table."""
    if path.is_dir():
        return _folder(path)
    require_file(path)
    suffix = path.suffix.lower()
    if suffix == ".toml":
        return _toml(path)
    if suffix in SEQUENCE_SUFFIXES:
        return _sequence(path)
    if suffix in SLICER_TRANSFORM_SUFFIXES:
        return _transform(path)
    if suffix == ".zip":
        return _annotations(path)
    if suffix not in (*CAMERA_SUFFIXES, *LOG_SUFFIXES, ".txt"):
        from surgvision.formats.video import Video

        return _video(Video(path))
    start = read_start(path)
    if _ANNOTATIONS.search(start):
        return _annotations(path)
    return _camera(path) if suffix in CAMERA_SUFFIXES else _numbers(path, start, mapping)


def _numbers(path: Path, start: str, mapping: Path | None) -> Facts:
    """Rows of numbers are a calibration if there are few of them, and otherwise a log."""
    from surgvision.formats.number_rows import read_number_rows

    if len(start) < 4096 and not mapping and not re.search(r"(?i)\bframe\b.*\bstate\b", start):
        widths = [len(row) for row in read_number_rows(path, 3)]
        if (widths[:3] == [3] * 3 and len(widths) <= 4) or "distortion" in path.name.lower():
            return _camera(path)
        if widths == [16] or (set(widths) <= {3, 4} and 0 < len(widths) < 8):
            return _transform(path)
    from surgvision.formats.mapping import read_mapping
    from surgvision.formats.proposal import open_questions, propose_mapping
    from surgvision.formats.tracker_log import read_log, table_to_map

    if mapping or (table := table_to_map(path)) is None:
        return describe_log(read_log(path, read_mapping(mapping) if mapping else None))
    proposal = propose_mapping(table)
    return {
        "kind": "table",
        "columns": table.columns,
        "proposed_mapping": proposal,
        "questions": open_questions(proposal),
    }


def describe_log(log: "TrackerLog") -> Facts:
    sensors = [
        {
            "name": sensor.name,
            "samples": len(sensor.valid),
            "valid": int(sensor.valid.sum()),
            "first_position_mm": next(iter(sensor.positions_mm[sensor.valid][:1].tolist()), None),
            "degrees_of_freedom": 6 if sensor.has_roll else 5,
        }
        for sensor in log.sensors
    ]
    return {"kind": "tracker_log", "duration_s": round(log.duration_s, 3), "sensors": sensors}


def _sequence(path: Path) -> Facts:
    from surgvision.formats.sequence import sequence_log
    from surgvision.formats.sequence_header import read_header
    from surgvision.formats.sequence_video import SequenceVideo, has_pictures

    header = read_header(path)
    video = _video(SequenceVideo(path, header)) if has_pictures(header) else {}
    return video if video and not header.transforms else video | describe_log(sequence_log(header))


def _folder(path: Path) -> Facts:
    from surgvision.formats.images import ImageFolder, images_by_stem, is_photograph
    from surgvision.formats.manifest import MANIFEST
    from surgvision.formats.scikit_surgery import is_calibration_folder, stored_residual

    if (path / MANIFEST).is_file():
        return _toml(path / MANIFEST)
    if is_calibration_folder(path):
        return {"kind": "calibration", **stored_residual(path)}
    pictures = list(images_by_stem(path).values())
    is_annotated = any(each.suffix.lower() in (".json", ".xml", ".csv") for each in path.iterdir())
    if pictures and not is_annotated and is_photograph(pictures[len(pictures) // 2]):
        width, height = ImageFolder(path).size
        sizes = {"frames": len(pictures), "width": width, "height": height}
        return {"kind": "video", **sizes, "duration_s": None}  # frames do not state their rate
    return _annotations(path)


def _toml(path: Path) -> Facts:
    from surgvision.formats.manifest import MANIFEST, read_manifest, read_setup
    from surgvision.formats.sections import read_toml

    if path.name == MANIFEST or "video" in read_toml(path):
        return {"kind": "recording", **read_manifest(path).model_dump()}
    return {"kind": "rig", **read_setup(path).model_dump()}


def _annotations(path: Path) -> Facts:
    from surgvision.formats.annotations import read_annotations

    found = read_annotations(path)
    return {
        "kind": "annotations",
        "format": found.format,
        "images": len(found.images),
        "regions": sum(1 for _ in found.regions()),
        "labels": sorted({region.label for region in found.regions()}),
    }


def _camera(path: Path) -> Facts:
    from surgvision.formats.camera_file import read_camera

    camera = read_camera(path)
    return {
        "kind": "camera",
        "model": camera.model,
        "matrix": camera.matrix.tolist(),
        "distortion": camera.distortion.tolist(),
        "size": camera.size,
    }


def _transform(path: Path) -> Facts:
    from surgvision.formats.transform import read_transform

    rigid = path.suffix.lower() not in SLICER_TRANSFORM_SUFFIXES
    return {"kind": "transform", "matrix": read_transform(path, rigid=rigid).tolist()}


def _video(video: "Video | Part") -> Facts:
    width, height = video.size
    return {
        "kind": "video",
        "frames": len(video),
        "width": width,
        "height": height,
        "duration_s": round(video.duration_s, 3),
    }
