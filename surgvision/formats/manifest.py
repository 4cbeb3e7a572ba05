"""recording.toml: the files of a recording and the geometry of its tools. Also rig.toml."""

import math
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, PositiveInt, Tag, field_validator, model_validator

from surgvision.formats.mapping import Mapping
from surgvision.formats.sections import Name, Section, checked, read_toml, write_toml
from surgvision.formats.text import plain

MANIFEST, RIG, REFERENCE = "recording.toml", "rig.toml", "truth"
MAX_TOOLS, MAX_PARTS = 16, 1000
Vector = tuple[float, float, float]
_Parts = Annotated[list[Name], Field(min_length=1, max_length=MAX_PARTS), Tag("parts")]
_FileOrParts = Annotated[
    Annotated[Name, Tag("file")] | _Parts,
    Discriminator(lambda given: "parts" if isinstance(given, list) else "file"),
]


class Scope(Section):
    sensor: Name
    hand_eye: Name


class Probe(Section):
    sensor: Name
    image_to_probe: Name


class Tool(Section):
    name: Name
    sensor: Name
    tip_mm: Vector
    axis: Vector
    diameter_mm: float = Field(gt=0, le=100)

    @field_validator("axis")
    @classmethod
    def _has_direction(cls, axis: Vector) -> Vector:
        if math.hypot(*axis) < 1e-6:
            raise ValueError("the axis has no direction")
        return axis


class Setup(Section):
    """What stays the same from one recording to the next: the contents of a rig.toml."""

    camera: Name | None = None
    camera_size: tuple[PositiveInt, PositiveInt] | None = None  # where its file does not say
    scope: Scope | None = None
    tools: list[Tool] = Field(default=[], max_length=MAX_TOOLS)
    probe: Probe | None = None
    mapping: Mapping | None = None

    @model_validator(mode="after")
    def _tells_tools_apart(self) -> Self:
        if len({tool.name for tool in self.tools}) < len(self.tools):
            raise ValueError("two tools have the same name")
        return self

    @property
    def calibration_files(self) -> list[str]:
        names = (self.camera, self.scope and self.scope.hand_eye)
        return [
            name
            for name in (*names, self.probe and self.probe.image_to_probe)
            if isinstance(name, str)
        ]

    def seen_from_outside(self, folder: str) -> dict[str, Any]:
        """Its facts for a manifest, from where it lies in `folder`."""
        facts = self.model_dump(include=set(Setup.model_fields), exclude_defaults=True)
        return _with_file_names(facts, lambda name: posixpath.join(folder, name))


class Manifest(Setup):
    video: _FileOrParts  # a file, a folder of frames, or the files that follow one another
    frame_rate_hz: float | None = Field(None, gt=0, le=10_000)  # of a folder of frames
    tracker_log: Name | None = None
    clock_offset_s: float | None = None
    case: Name | None = None
    synthetic: bool = False

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needs = {"camera": self.camera, "scope": self.scope, "tools": self.tools}
        if self.tracker_log and (absent := [name for name, given in needs.items() if not given]):
            raise ValueError(f"a tracker log also needs {' and '.join(absent)}")
        return self

    @property
    def video_parts(self) -> list[str]:
        return [self.video] if isinstance(self.video, str) else self.video

    @property
    def files(self) -> list[str]:
        names = (*self.video_parts, self.tracker_log, *self.calibration_files)
        return [name for name in names if name]


class _RigName(Section):
    rig: Name


def read_manifest(path: Path, allow: Callable[[str], object] = str) -> Manifest:
    """`allow` sees each file's name before that file is read, and may raise."""
    facts = read_toml(path)
    if "rig" in facts:
        rig = checked(_RigName, {"rig": facts.pop("rig")}, path.name).rig
        allow(rig)
        facts = read_setup(path.parent / rig).seen_from_outside(posixpath.dirname(rig)) | facts
    manifest = checked(Manifest, facts, path.name)
    for name in manifest.files:
        allow(name)
    facts = manifest.model_dump(exclude_defaults=True)
    return Manifest(**_with_file_names(facts, lambda name: _as_stored(path.parent, name)))


def read_setup(path: Path) -> Setup:
    return checked(Setup, read_toml(path), path.name)


def write_manifest(path: Path, manifest: Setup) -> None:
    write_toml(path, manifest)


def _with_file_names(facts: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    scope, probe = facts.get("scope", {}), facts.get("probe", {})
    for table in (facts, scope, probe):
        for key in table.keys() & {"video", "tracker_log", "camera", "hand_eye", "image_to_probe"}:
            named = table[key]
            table[key] = change(named) if isinstance(named, str) else list(map(change, named))
    return facts


def _as_stored(folder: Path, name: str) -> str:
    """Windows and macOS find a file whatever its slashes, case and way of spelling accents."""
    parts: list[str] = []
    for part in name.replace("\\", "/").split("/"):
        here = folder.joinpath(*parts)
        if not (here / part).exists() and here.is_dir():
            alike = [each.name for each in here.iterdir() if plain(each.name) == plain(part)]
            part = alike[0] if len(alike) == 1 else part
        parts.append(part)
    return "/".join(parts)
