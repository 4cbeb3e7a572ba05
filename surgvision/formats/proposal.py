"""A first mapping for a table, from its columns' names. What they leave open stays open."""

import re
from typing import Any

from surgvision.formats.table import MATRIX_COLUMNS, Table, is_number

_QUESTIONS = {
    "unit": "In which unit are the positions?",
    "rotation": "What do the rotation's columns hold, and in which order?",
    "time": "Which columns hold the time, and in which unit? Or what is the rate?",
    "sensors": "Which columns hold each sensor's position and rotation?",
}
_TIME_PARTS = {
    "h": "h|hours?|hrs?",
    "min": "min(ute)?s?",
    "s": "s|sec(ond)?s?",
    "ms": "ms|msecs?|millis(econds?)?",
    "us": "us|µs|usecs?|microseconds?",
    "ns": "ns|nsecs?|nanosec(ond)?s?",
}
_UNITS = {"mm": "mm", "cm": "cm", "m": "m|meters?|metres?", "in": "in|inch(es)?"}
_SENSOR_COLUMN = r"(sensor|tool|port|station|handle|body|child_frame)[ _]?(id|name|number|num|#)?"
_EULER = (("rz", "ry", "rx"), ("azimuth", "elevation", "roll"), ("yaw", "pitch", "roll"))


def propose_mapping(table: Table) -> dict[str, Any]:
    """The facts of a `Mapping`, as far as the table states them."""
    if table.is_matrices:
        rotation = [name for name in MATRIX_COLUMNS if "4" not in name]
        sensor = {"name": "sensor", "position": MATRIX_COLUMNS[3:12:4], "rotation": rotation}
        return {"rotation": "matrix", "sensors": [sensor]}
    columns = table.columns
    poses = _poses(columns)
    sensors = [
        {"name": name, "position": position, "rotation": rotation}
        for name, (position, rotation, _) in zip(_sensor_names(poses), poses, strict=True)
    ]
    facts = {
        "unit": _only({_stated(position[0], _UNITS) for position, _, _ in poses}),
        "rotation": _only({form for _, _, form in poses}),
        "time": _time(table),
        "sensor_column": next(
            (c for c in columns if re.fullmatch(_SENSOR_COLUMN, c.lower())), None
        ),
        "sensors": sensors,
    }
    return {key: value for key, value in facts.items() if value}


def open_questions(proposal: dict[str, Any]) -> list[str]:
    answered = {key for key, value in proposal.items() if key != "time" or all(value.values())}
    return [question for key, question in _QUESTIONS.items() if key not in answered]


Pose = tuple[list[str], list[str], str | None]  # position columns, rotation columns, their form


def _poses(columns: list[str]) -> list[Pose]:
    """Each rotation takes the position that stands nearest to it."""
    rotations = _rotations(columns)
    taken = {at for places, _ in rotations for at in places}
    positions = [at for at in _runs(columns, "xyz") if at not in taken]
    poses: list[Pose] = []
    for places, form in sorted(rotations):
        if positions:
            at = min(
                positions, key=lambda at: min(abs(places[0] - at - 3), abs(at - places[-1] - 1))
            )
            positions.remove(at)
            poses.append((columns[at : at + 3], [columns[each] for each in places], form))
    return poses


def _rotations(columns: list[str]) -> list[tuple[list[int], str | None]]:
    orders = {"wxyz": "wxyz", "0xyz": "wxyz", "oxyz": "wxyz", "xyzw": "xyzw", "xyz0": "xyzw"}
    found: list[tuple[list[int], str | None]] = [
        (list(range(at, at + 4)), orders.get(letters))
        for letters in (*orders, "0123", "1234")
        for at in _runs(columns, letters)
        if letters in orders or re.search("q|rot|ori", columns[at].lower())
    ]
    words = [set(re.findall("[a-z]+", name.lower())) for name in columns]
    for names in _EULER:
        places = [[at for at, each in enumerate(words) if name in each] for name in names]
        for trio in zip(*places, strict=False):
            stated = _stated(columns[trio[0]], {"zyx_deg": "deg(rees)?", "zyx_rad": "rad(ians)?"})
            found.append((list(trio), stated))
    return found


def _runs(columns: list[str], letters: str) -> list[int]:
    """Where neighbouring names differ only by these letters, as ndi_px, ndi_py and ndi_pz do."""
    names = [name.lower() for name in columns]
    return [
        at
        for at, name in enumerate(names)
        for place in range(len(name))
        if names[at : at + len(letters)]
        == [name[:place] + letter + name[place + 1 :] for letter in letters]
    ]


def _sensor_names(poses: list[Pose]) -> list[str]:
    """What is left of a position's name without its axis and unit, if that tells them apart."""
    names = []
    for (x, y, _), _, _ in poses:
        rest = "".join(first for first, second in zip(x, y, strict=False) if first == second)
        filler = {"p", "t", "pos", "position", "pose", "field", "translation", *_UNITS}
        words = re.findall(r"[^\W_]+", rest)
        names.append(" ".join(word for word in words if word.lower() not in filler))
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"sensor {number}" for number in range(1, len(names) + 1)]


def _time(table: Table) -> dict[str, str | None]:
    """A column whose unit is not stated maps to None."""
    parts: dict[str, str] = {}
    for name in table.columns:
        for unit, pattern in _TIME_PARTS.items():
            if re.fullmatch(rf"(.*stamp[._])?({pattern})", name.lower()):
                parts.setdefault(unit, name)
    if "s" in parts:
        return {name: unit for unit, name in parts.items()}
    for name, cell in zip(table.columns, table.sample[0], strict=False):
        if re.search(r"time|stamp|^t\b|^t_", name.lower()):
            return {name: _stated(name, _TIME_PARTS) if is_number(cell) else "clock"}
    return {}


def _stated(name: str, units: dict[str, str]) -> str | None:
    """The unit at the end of a name, as in x_mm or Time [s]."""
    endings = {unit: rf"[ _(\[]({pattern})[)\]]?$" for unit, pattern in units.items()}
    return next((unit for unit, ending in endings.items() if re.search(ending, name.lower())), None)


def _only(answers: set[str | None]) -> str | None:
    return next(iter(answers)) if len(answers) == 1 else None
