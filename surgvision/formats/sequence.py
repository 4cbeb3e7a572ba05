"""PLUS and 3D Slicer sequences, in MetaImage or NRRD: a pose for each sensor in each frame."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.samples import Samples
from surgvision.formats.suffixes import SEQUENCE_SUFFIXES
from surgvision.formats.text import require_file
from surgvision.geometry.poses import TrackerLog, is_rotation

_LINE = re.compile(rb"(?i)\s*(?:seq_frame(\d{1,9})_)?([^=:#]+?)\s*(?::=|[=:])(.*)")
_LONGEST_LINE, _MOST_FIELDS, _MOST_TRANSFORMS = 2**24, 1000, 256


@dataclass(frozen=True)
class _Transform:
    frames: "array[int]" = field(default_factory=lambda: array("q"))
    numbers: "array[float]" = field(default_factory=lambda: array("d"))
    invalid: "array[int]" = field(default_factory=lambda: array("q"))


@dataclass
class Header:
    path: Path
    fields: dict[str, str] = field(default_factory=dict)  # by their names in lower case
    stamps_s: dict[int, float] = field(default_factory=dict)
    transforms: dict[str, _Transform] = field(default_factory=lambda: defaultdict(_Transform))
    data_start: int = 0

    def times_s(self) -> Array:
        """Of each frame, from the first."""
        listed = self.fields.get("axis 3 index values", "").split()
        try:
            own_s = [self.stamps_s[at] for at in range(len(self.stamps_s))]
            stamps_s = np.array(own_s or list(map(float, listed)))
        except KeyError as error:
            raise InputError(f"{self.path.name}: frame {error} has no Timestamp.") from None
        except ValueError:
            raise InputError(f"{self.path.name}: its frames are not indexed by time.") from None
        if not stamps_s.size:
            raise InputError(f"{self.path.name} is not a sequence: no frame has a Timestamp.")
        for frame in np.flatnonzero(~(np.diff(stamps_s, prepend=stamps_s[0]) >= 0))[:1]:
            raise InputError(f"{self.path.name}: the Timestamp goes backwards at frame {frame}.")
        return np.asarray(stamps_s - stamps_s[0])


def is_sequence(path: Path) -> bool:
    return path.suffix.lower() in SEQUENCE_SUFFIXES


def read_header(path: Path, most_frames: float = np.inf) -> Header:
    """By hand, because the image libraries fail on a sequence without pictures."""
    require_file(path)
    header = Header(path)
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
        is_nrrd = False
        for number, line in enumerate(lines, start=1):
            is_nrrd |= number == 1 and b"NRRD" in line
            if "elementdatafile" in header.fields or (is_nrrd and not line.strip()):
                header.data_start += len(line) * is_nrrd
                break
            if len(header.stamps_s) >= most_frames:
                break
            header.data_start += len(line)
            try:
                _take(header, line.removeprefix(b"\xef\xbb\xbf"))
            except ValueError as error:
                if not line.endswith(b"\n") and header.stamps_s:  # the recording was cut short
                    break
                raise InputError(f"{path.name}, line {number}: {error}.") from None
    return header


def _take(header: Header, line: bytes) -> None:
    if b"\0" in line or len(header.fields) > _MOST_FIELDS:
        raise ValueError("this is not the header of a sequence, which is plain text in UTF-8")
    if not (found := _LINE.match(line)):
        return
    name, value = found[2].decode(errors="replace"), found[3]
    lowered = name.lower()
    if found[1] is None:
        header.fields[lowered] = value.decode(errors="replace").strip()
    elif lowered == "timestamp":
        (header.stamps_s[int(found[1])],) = _numbers(value, 1, name)
    elif lowered.endswith("transform"):
        numbers, transform = _numbers(value, 16, name), header.transforms[name[:-9]]
        transform.frames.append(int(found[1]))
        transform.numbers.extend(numbers[:12])
    elif lowered.endswith("transformstatus") and value.strip().lower() != b"ok":
        header.transforms[name[:-15]].invalid.append(int(found[1]))
    if len(header.transforms) > _MOST_TRANSFORMS:
        raise ValueError(f"it names more than {_MOST_TRANSFORMS} transforms")


def _numbers(value: bytes, count: int, name: str) -> list[float]:
    try:
        numbers = list(map(float, value.replace(b",", b".").split()))
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise ValueError(f"{name[:80]} is not {'a number' if count == 1 else '16 numbers'}")
    return numbers


def sequence_log(header: Header) -> TrackerLog:
    times_s, sensors = header.times_s(), []
    for name, transform in header.transforms.items():
        frames, rows = np.asarray(transform.frames), np.asarray(transform.numbers).reshape(-1, 3, 4)
        is_ok = (frames < len(times_s)) & ~np.isin(frames, transform.invalid)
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
