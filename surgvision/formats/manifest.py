"""recording.toml: the files of a recording and the geometry of its tools."""

import math
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from surgvision.errors import InputError
from surgvision.formats.text import read_text

MANIFEST, REFERENCE = "recording.toml", "truth"
MAX_TOOLS = 16
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Vector = tuple[float, float, float]


class _Section(BaseModel):
    # A misspelt key must not fall back to a default unnoticed.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _ignore_letter_case(cls, data: Any) -> Any:
        return (
            {key.lower(): value for key, value in data.items()} if isinstance(data, dict) else data
        )


class Scope(_Section):
    sensor: Name
    hand_eye: Name


class Probe(_Section):
    sensor: Name
    image_to_probe: Name


class Tool(_Section):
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


class Manifest(_Section):
    video: Name
    tracker_log: Name | None = None
    camera: Name | None = None
    clock_offset_s: float | None = None
    case: Name | None = None
    synthetic: bool = False
    scope: Scope | None = None
    tools: list[Tool] = Field(default=[], max_length=MAX_TOOLS)
    probe: Probe | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needs = {"camera": self.camera, "scope": self.scope, "tools": self.tools}
        if self.tracker_log and (absent := [name for name, given in needs.items() if not given]):
            raise ValueError(f"a tracker log also needs {' and '.join(absent)}")
        if len({tool.name for tool in self.tools}) < len(self.tools):
            raise ValueError("two tools have the same name")
        return self

    @property
    def files(self) -> list[str]:
        names = (self.video, self.tracker_log, self.camera, self.scope and self.scope.hand_eye)
        return [name for name in names if isinstance(name, str)]


def read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path.name} nests too deeply to be a recording.") from None
    except ValidationError as error:
        raise InputError(f"{path.name}: {explain(error)}.") from None


def write_manifest(path: Path, manifest: Manifest) -> None:
    path.write_text(tomli_w.dumps(manifest.model_dump(exclude_defaults=True)), encoding="utf-8")


def explain(error: ValidationError) -> str:
    """Pydantic's findings in one line, with list items counted from 1."""
    findings = []
    for finding in error.errors()[:5]:
        place = " ".join(str(key + 1 if isinstance(key, int) else key) for key in finding["loc"])
        cause = "unknown key" if finding["type"] == "extra_forbidden" else finding["msg"]
        cause = cause.removeprefix("Value error, ")
        findings.append(f"{place}: {cause[0].lower()}{cause[1:]}" if place else cause)
    return "; ".join(findings)
