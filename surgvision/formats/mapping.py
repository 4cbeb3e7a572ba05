"""A column mapping: what a table of poses does not say about itself. None of it has a default."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from surgvision.formats.sections import Name, Section, checked, read_toml

Unit = Literal["mm", "cm", "m", "in"]
TimeUnit = Literal["h", "min", "s", "ms", "us", "ns", "clock"]
RotationForm = Literal[
    "wxyz", "xyzw", "zyx_deg", "zyx_rad", "vector_rad", "matrix", "matrix_by_columns"
]
MAX_SENSORS = 64
_COLUMN_COUNTS = {"wxyz": 4, "xyzw": 4, "matrix": 9, "matrix_by_columns": 9}


class MappedSensor(Section):
    name: Name
    position: tuple[Name, Name, Name]
    rotation: list[Name]
    unit: Unit | None = None  # where it differs from the table's
    state: Name | None = None


class Mapping(Section):
    unit: Unit
    rotation: RotationForm
    time: dict[Name, TimeUnit] = {}  # columns that add up to a sample's time
    rate_hz: float | None = Field(None, gt=0)
    sensor_column: Name | None = None  # where sensors take turns, row by row
    valid_state: Name | None = None
    sensors: list[MappedSensor] = Field(min_length=1, max_length=MAX_SENSORS)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.time) == bool(self.rate_hz):
            raise ValueError("give either the columns of the time, or the rate")
        if len({sensor.name for sensor in self.sensors}) < len(self.sensors):
            raise ValueError("two sensors have the same name")
        if any(sensor.state for sensor in self.sensors) and not self.valid_state:
            raise ValueError("a state column needs the state that is valid")
        count = _COLUMN_COUNTS.get(self.rotation, 3)
        for sensor in self.sensors:
            if len(sensor.rotation) != count:
                raise ValueError(
                    f"the rotation {self.rotation} takes {count} columns, but “{sensor.name}” "
                    f"has {len(sensor.rotation)}"
                )
        return self

    @property
    def columns(self) -> list[str]:
        poses = (
            name for each in self.sensors for name in (*each.position, *each.rotation, each.state)
        )
        return [name for name in (*self.time, self.sensor_column, *poses) if name]


def read_mapping(path: Path) -> Mapping:
    """From any TOML file with a [mapping] table, such as a recording's."""
    facts = read_toml(path)
    return checked(Mapping, facts.get("mapping", facts), path.name)
