"""PLUS and 3D Slicer sequences, in MetaImage or NRRD: a pose for each sensor in each frame."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.samples import Samples
from surgvision.formats.sequence_header import Header
from surgvision.formats.suffixes import SEQUENCE_SUFFIXES
from surgvision.geometry.poses import TrackerLog, is_rotation


def is_sequence(path: Path) -> bool:
    return path.suffix.lower() in SEQUENCE_SUFFIXES


def sequence_log(header: Header) -> TrackerLog:
    times_s, sensors = header.times_s(), []
    for name, transform in header.transforms.items():
        frames = np.concatenate([np.empty(0, int), *transform.frames])
        rows = np.concatenate([np.empty((0, 3, 4)), *transform.rows])
        is_ok = (frames < len(times_s)) & ~np.isin(frames, np.concatenate([[], *transform.invalid]))
        is_pose = is_ok & is_rotation(rows[..., :3])
        if is_ok.any() and not is_pose.any():  # a calibration that scales, such as ImageToProbe
            continue
        poses, samples = np.full((len(times_s), 3, 4), np.nan), Samples(name, "matrix")
        poses[frames[is_pose]] = rows[is_pose]
        samples.add(poses[..., 3], poses[..., :3].reshape(-1, 9), np.arange(len(poses)))
        sensors.append(samples.sensor(times_s, "".join(re.findall("(?<=.)To([A-Z].*)", name))))
    if not sensors:
        raise InputError(f"{header.path.name} holds no poses: no frame has a rigid Transform.")
    return TrackerLog(header.path.name, sensors)


def write_sequence(
    path: Path, names: Sequence[str], frames: Iterable[tuple[float, Array]], count: int
) -> None:
    """`count` frames: a time, and a 4×4 for each name that is NaN where the pose is unknown."""
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(
            "ObjectType = Image\nNDims = 3\nAnatomicalOrientation = RAI\nBinaryData = True\n"
            f"CompressedData = False\nDimSize = 0 0 {count}\nElementSpacing = 1 1 1\n"
            "Offset = 0 0 0\nTransformMatrix = 1 0 0 0 1 0 0 0 1\nElementType = MET_UCHAR\n"
            "Kinds = domain domain list\n"
        )
        for index, (time_s, poses) in enumerate(frames):
            prefix = f"Seq_Frame{index:04d}_"
            for name, pose in zip(names, poses, strict=True):
                # Slicer ignores the status, so an unknown pose has no matrix to jump to.
                if is_known := np.isfinite(pose).all():
                    numbers = " ".join(f"{number:.8g}" for number in pose.ravel().tolist())
                    file.write(f"{prefix}{name}Transform = {numbers}\n")
                file.write(f"{prefix}{name}TransformStatus = {'OK' if is_known else 'INVALID'}\n")
            file.write(f"{prefix}Timestamp = {time_s:.6f}\n")
        file.write("ElementDataFile = LOCAL\n")


def frame_name(name: str) -> str:
    """As PLUS spells a coordinate frame. Empty if no letter of it is Latin."""
    words = re.findall(
        "[A-Za-z0-9]+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    )
    return re.sub("Status|Transform", "", "".join(word[0].upper() + word[1:] for word in words))
