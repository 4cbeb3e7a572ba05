"""How well an output agrees with a reference that people made."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from surgvision.arrays import Array, Mask
from surgvision.errors import InputError
from surgvision.evaluation.angles import WAYS, angle_errors, read_angles
from surgvision.evaluation.reference import Reference
from surgvision.formats.images import images_by_stem, read_mask
from surgvision.output import read_report
from surgvision.progress import SILENT, Progress
from surgvision.tracking.writer import MASKS


@dataclass(frozen=True)
class Scored:
    overlaps: list[Array]  # for each marked frame, rows of (found value, marked value, pixels)
    angles: list[dict[str, float]]  # for each tool in those
    is_against_boxes: bool

    def values(self) -> dict[str, list[float]]:
        """Dice and Jaccard of each frame that shows a tool, and each way's angle errors.

        The ways are compared on the same tools: those for which all that took part have an angle.
        """
        dices = [
            _dice(each[each[:, 0] > 0], each[each[:, 1] > 0])
            for each in self.overlaps
            if each[:, 1].any()
        ]
        ways = [way for way in WAYS if any(way in each for each in self.angles)]
        paired = [each for each in self.angles if len(each) == len(ways)]
        errors = {way: [each[way] for each in paired] for way in ways}
        return {"dice": dices, "jaccard": [each / (2 - each) for each in dices], **errors}


def evaluate(
    output: Path, reference: Path | Sequence[Path], progress: Progress = SILENT
) -> dict[str, Any]:
    """Means over the marked frames that show a tool. `reference` is masks, VIA, COCO or CVAT.

    Each tool is scored against the reference value that it overlaps most over the whole output.
    A reference that does not tell several tools apart gives no score for each.
    """
    report, scored = read_report(output), score(output, reference, progress)
    values = scored.values()
    return {
        "frames": len(values["dice"]),
        "dice": _mean(values["dice"]),
        "jaccard": _mean(values["jaccard"]),
        "dice_per_tool": _per_tool(scored.overlaps, [tool["name"] for tool in report["tools"]]),
        "angle_error_deg": {way: _mean(values[way]) for way in WAYS if way in values},
        "reference_is_boxes": scored.is_against_boxes,
        "seen_in_training": is_seen_in_training(report),
    }


def score(output: Path, reference: Path | Sequence[Path], progress: Progress = SILENT) -> Scored:
    found = images_by_stem(output / MASKS) if (output / MASKS).is_dir() else {}
    marked = Reference(reference, found)
    if not marked.stems:
        raise InputError(
            f"No mask in {marked.name} has the name of one in the output, such as 000123.png. "
            "Check the names, and that the output was written with masks."
        )
    rows, scored = read_angles(output, set(marked.stems)), Scored([], [], marked.is_boxes)
    stage = progress.stage("Scoring against the reference", 0, 1)
    for stem in stage.over(marked.stems, len(marked.stems)):
        mask = read_mask(found[stem])
        true = marked.mask(stem, (mask.shape[1], mask.shape[0]))
        scored.overlaps.append(_overlaps(mask, true))
        scored.angles.extend(angle_errors(mask, true, rows[stem]))
    return scored


def is_seen_in_training(report: dict[str, Any]) -> bool:
    """By the case's name, or by the video itself in case it has been given another."""
    model = report.get("model", {})
    cases = {case.casefold() for case in model.get("cases", [])}
    videos = set(model.get("videos", [])) & set(report.get("inputs", {}).values())
    return report["case"].casefold() in cases or bool(videos)


def dice(found: Mask, marked: Mask) -> float:
    rows = _overlaps(found, marked)
    return _dice(rows[rows[:, 0] > 0], rows[rows[:, 1] > 0])


def _overlaps(found: Mask, marked: Mask) -> Array:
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
