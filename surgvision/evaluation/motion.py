"""`compare`: the motion of the tools in several recordings, side by side."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from surgvision.errors import InputError
from surgvision.evaluation.tables import NONE, Table
from surgvision.output import new_folder, read_report, write_report

Named = tuple[str, dict[str, Any]]  # a recording's name, and the report of its tracks


def compare(outputs: Sequence[Path], out: Path) -> dict[str, Any]:
    """`outputs` are of `track` or `label`."""
    tables = motion_tables([(folder.resolve().name, read_report(folder)) for folder in outputs])
    with new_folder(out) as folder:
        return write_report(
            folder, "comparison", {"tables": [each.write(folder) for each in tables]}
        )


def motion_tables(reports: Sequence[Named]) -> list[Table]:
    """Millimetres never share a table with pixels, nor do the pixels of two sizes of picture."""
    groups: dict[tuple[str, float], list[Named]] = defaultdict(list)
    for name, report in reports:
        if "motion" not in report:
            raise InputError(f"{name} has no motion metrics. Track its recording to get them.")
        motion, (width, height) = report["motion"], report["size"]
        scale = "mm" if motion["unit"] == "mm" else f"px-{width}x{height}"
        groups[scale, motion["smoothing_s"]].append((name, report))
    tables: list[Table] = []
    for (scale, _), group in sorted(groups.items(), key=lambda each: each[0]):
        tables += filter(lambda table: table.rows, (_tools(scale, group), _hands(scale, group)))
    return tables


def _tools(scale: str, group: list[Named]) -> Table:
    motion, (width, height) = group[0][1]["motion"], group[0][1]["size"]
    unit, is_mm = motion["unit"], scale == "mm"
    where = (
        "In mm, in the tracker's frame"
        if is_mm
        else f"In pixels of a {width}×{height} picture, including the camera's own motion"
    )
    measures = {  # each with its column's name, its heading, and its decimals
        "coverage": ("coverage", "Coverage (0 to 1)", 2),
        "path": (f"path_{unit}", f"Path ({unit})", 0),
        "mean_speed": (f"mean_speed_{unit}_s", f"Mean speed ({unit}/s)", 1),
        "peak_speed": (f"peak_speed_{unit}_s", f"Peak speed ({unit}/s)", 1),
        "rms_jerk": (f"rms_jerk_{unit}_s3", f"Jerk ({unit}/s³)", 0),
        "smoothness": ("smoothness", "Smoothness (log jerk)", 1),
        "idle_s": ("idle_s", "Idle (s)", 1),
        "extent": ("volume_mm3", "Working volume (mm³)", 0)
        if is_mm
        else ("area_px2", "Working area (px²)", 0),
    }
    rows = [
        [
            *(name, tool["name"], motion["smoothing_s"]),
            *(_cell((tool["motion"] or {}).get(key), each[2]) for key, each in measures.items()),
        ]
        for name, report in group
        for tool in report["tools"]
    ]
    columns = {"recording": "Recording", "tool": "Tool", "smoothing_s": "Smoothing (s)"}
    title = f"{where}. Idle is below {motion['idle_below']:g} {unit}/s"
    return Table(f"motion-{scale}", title, columns | {a: b for a, b, _ in measures.values()}, rows)


def _hands(scale: str, group: list[Named]) -> Table:
    measures = {
        "together_s": "Both followed (s)",
        "both_moving": "Both moving (0 to 1)",
        "balance": "Shorter path ÷ longer",
        "speed_correlation": "Correlation of speeds",
    }
    rows = [
        [name, " and ".join(hands["tools"]), *(_cell(hands[key], 2) for key in measures)]
        for name, report in group
        if (hands := report["motion"]["both_hands"])
    ]
    title = f"Use of both hands, from motion in {'mm' if scale == 'mm' else 'pixels'}"
    return Table(
        f"hands-{scale}", title, {"recording": "Recording", "tools": "Tools"} | measures, rows
    )


def _cell(value: float | None, decimals: int) -> float | str:
    return NONE if value is None else round(value, decimals or None)
