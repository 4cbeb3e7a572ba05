"""`inspect`: how a file is understood, by the readers that every command uses."""

import re
from pathlib import Path
from typing import Any

from surgvision.formats.text import read_text, require_file

_LOGS, _CAMERAS = {".tsv", ".csv"}, {".yml", ".yaml", ".xml", ".json"}


# Each reader is imported when it is needed, which keeps the command under a second.
def inspect(path: Path) -> dict[str, Any]:
    require_file(path)
    suffix = path.suffix.lower()
    if suffix == ".toml":
        from surgvision.formats.manifest import read_manifest

        return {"kind": "recording", **read_manifest(path).model_dump()}
    if suffix in _CAMERAS:
        return _camera(path)
    if suffix in {*_LOGS, ".txt"}:
        is_log = path.stat().st_size > 4096 or re.search(
            r"(?i)\bframe\b.*\bstate\b", read_text(path)
        )
        return _tracker_log(path) if is_log else _transform(path)
    return _video(path)


def _tracker_log(path: Path) -> dict[str, Any]:
    from surgvision.formats.ndi import read_ndi_log

    log = read_ndi_log(path)
    sensors = [
        {
            "name": sensor.name,
            "samples": len(sensor.valid),
            "valid": int(sensor.valid.sum()),
            "first_position_mm": next(iter(sensor.positions_mm[sensor.valid][:1].tolist()), None),
        }
        for sensor in log.sensors
    ]
    return {"kind": "tracker_log", "duration_s": round(log.duration_s, 3), "sensors": sensors}


def _camera(path: Path) -> dict[str, Any]:
    from surgvision.formats.camera_file import read_camera

    camera = read_camera(path)
    return {
        "kind": "camera",
        "model": camera.model,
        "matrix": camera.matrix.tolist(),
        "distortion": camera.distortion.tolist(),
        "size": camera.size,
    }


def _transform(path: Path) -> dict[str, Any]:
    from surgvision.formats.transform import read_transform

    return {"kind": "transform", "matrix": read_transform(path).tolist()}


def _video(path: Path) -> dict[str, Any]:
    from surgvision.formats.video import Video

    video = Video(path)
    width, height = video.size
    return {
        "kind": "video",
        "frames": len(video),
        "width": width,
        "height": height,
        "duration_s": round(video.duration_s, 3),
    }
