"""How well masks agree with reference masks."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from surgvision.arrays import Array
from surgvision.errors import InputError
from surgvision.formats.images import images_by_stem, read_mask
from surgvision.output import read_report
from surgvision.progress import SILENT, Progress
from surgvision.tracking.writer import MASKS


def evaluate(output: Path, reference: Path, progress: Progress = SILENT) -> dict[str, Any]:
    """Dice and Jaccard, as means over the frames whose reference shows a tool.

    Each tool is scored against the reference value that it overlaps most over the whole output.
    A reference that does not tell several tools apart gives no score for each.
    """
    report = read_report(output)
    found = images_by_stem(output / MASKS) if (output / MASKS).is_dir() else {}
    marked = images_by_stem(reference) if reference.is_dir() else {}
    if not (stems := [stem for stem in marked if stem in found]):
        raise InputError(
            f"No mask in {reference.name} has the name of one in the output, such as 000123.png. "
            "Check the names, and that the output was written with masks."
        )
    stage = progress.stage("Scoring against the reference", 0, 1)
    frames = [_overlaps(found[stem], marked[stem]) for stem in stage.over(stems, len(stems))]
    whole = [
        _dice(each[each[:, 0] > 0], each[each[:, 1] > 0]) for each in frames if each[:, 1].any()
    ]
    return {
        "frames": len(whole),
        "dice": _mean(whole),
        "jaccard": _mean([dice / (2 - dice) for dice in whole]),
        "dice_per_tool": _per_tool(frames, [tool["name"] for tool in report["tools"]]),
        "seen_in_training": report["case"] in report.get("model", {}).get("cases", []),
    }


def _overlaps(found_path: Path, marked_path: Path) -> Array:
    """Rows of (found value, marked value, pixels)."""
    found, marked = read_mask(found_path), read_mask(marked_path)
    if found.shape != marked.shape:
        raise InputError(f"The reference {marked_path.name} is not the size of its frame.")
    either = (found | marked) > 0
    counts = np.bincount(found[either].astype(int) * 256 + marked[either])
    pairs = np.flatnonzero(counts)
    return np.column_stack([pairs // 256, pairs % 256, counts[pairs]])


def _dice(found: Array, marked: Array) -> float:
    """From two selections of one frame's overlap rows."""
    both = sum(row[2] for row in found.tolist() if row in marked.tolist())
    return float(2 * both / (found[:, 2].sum() + marked[:, 2].sum()))


def _per_tool(frames: list[Array], names: list[str]) -> dict[str, float | None]:
    rows, total = np.concatenate(frames), np.zeros((256, 256))
    np.add.at(total, (rows[:, 0], rows[:, 1]), rows[:, 2])
    if len(names) > 1 and total[:, 1:].any(axis=0).sum() < 2:
        return {}
    scores = defaultdict(list)
    for tool, value in zip(
        *linear_sum_assignment(total[1 : len(names) + 1, 1:], maximize=True), strict=True
    ):
        for each in frames if total[tool + 1, value + 1] else ():
            if len(marked := each[each[:, 1] == value + 1]):
                scores[names[tool]].append(_dice(each[each[:, 0] == tool + 1], marked))
    return {name: _mean(values) for name, values in scores.items()}


def _mean(values: list[float]) -> float | None:
    return round(float(np.mean(values)), 4) if values else None
