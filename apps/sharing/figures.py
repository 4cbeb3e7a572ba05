"""A stretch of a result as plain data, for a report or a guest. It names no file and no case."""

import csv
import json
from collections import Counter
from dataclasses import replace
from itertools import groupby
from statistics import fmean
from typing import Any

from apps.graphs.models import GraphResult
from apps.graphs.reading import Reading
from apps.results.models import Result
from apps.sharing.items import Shareable
from surgvision.graphs.moments import slot
from surgvision.graphs.timeline import episodes
from surgvision.graphs.words import spoken
from surgvision.tracking.writer import SERIES, TRACKS

# Okabe and Ito's set, as it prints on white.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#6b4c9a")
_IDLE, _UNCERTAIN = "#999999", "#dddddd"
_LANE_WIDTH, _TICKS = 1000, 5


def duration_s(result: Shareable) -> float:
    facts = result.report if isinstance(result, GraphResult) else result.recording.facts
    return float(facts["duration_s"])


def figures(result: Shareable, from_s: float, to_s: float) -> dict[str, Any]:
    card = result.model.card
    ticks = [from_s + (to_s - from_s) * step / (_TICKS - 1) for step in range(_TICKS)]
    common = {
        "from_s": from_s,
        "to_s": to_s,
        "ticks_s": ticks,
        "is_synthetic": card["synthetic"],
        "cases_learnt": len(card["cases"]),
        "version": result.report.get("product_version"),
    }
    if isinstance(result, GraphResult):
        return common | _interactions(result, from_s, to_s)
    return common | _tracks(result, from_s, to_s)


def _interactions(result: GraphResult, from_s: float, to_s: float) -> dict[str, Any]:
    whole = Reading.with_corrections(result)
    first = slot(from_s, whole.step_s)
    inside = [m for m in whole.moments if slot(m.time_s, whole.step_s) >= first and m.time_s < to_s]
    reading = replace(whole, moments=inside, start_s=from_s, end_s=to_s)
    acts = result.model.card["vocabulary"]["interactions"]
    found = [e for e in episodes(inside, whole.step_s, to_s, from_s) if e.interaction]

    def colour(act: str | None) -> str:
        place = acts.index(act) if act in acts else len(acts)
        return _COLOURS[(place - 1) % len(_COLOURS)] if place else _IDLE

    lanes = []
    for (tool, number, act), group in groupby(
        sorted(found, key=lambda e: (e.tool, e.number, e.interaction)),
        lambda e: (e.tool, e.number, e.interaction),
    ):
        bars = [
            _bar(e.start_s, e.end_s, from_s, to_s)
            | {"colour": _UNCERTAIN if e.status == "uncertain" else colour(act)}
            | {"is_reviewed": e.status == "reviewed"}
            for e in group
        ]
        lanes.append({"name": f"{_tool(tool, number)}: {spoken(str(act))}", "bars": bars})
    rows = [
        [
            _tool(row.tool, row.number),
            spoken(row.interaction),
            spoken(row.target or "–"),
            row.episodes,
            *(round(each, 1) for each in (row.reviewed_s, row.predicted_s, row.uncertain_s)),
            f"{held['precision']:.0%} of {held['said']}"
            if held and held["count"] and held["said"]
            else "–",
        ]
        for row, held in reading.table()
    ]
    validation = result.model.card["validation"]
    return {
        "lanes": lanes,
        "lanes_note": "Pale bars are uncertain, and a black line marks what a person has reviewed.",
        "columns": [
            *("Tool", "Interaction", "Mostly on", "Episodes"),
            *("Reviewed, s", "Predicted, s", "Uncertain, s", "Right on held-out cases"),
        ],
        "rows": rows,
        "is_seen": bool(result.report.get("seen_in_training")),
        "held_out": validation
        and f"On {len(validation['sequences'])} sequences that it has not seen, it found the tool "
        f"and stated the right interaction {validation['as_shown']['accuracy']:.0%} of the time.",
    }


def _tracks(result: Result, from_s: float, to_s: float) -> dict[str, Any]:
    series = json.loads((result.folder / SERIES).read_bytes())
    points = [each for each in series if from_s <= each["time_s"] <= to_s]
    step_s = (to_s - from_s) / max(len(points), 1)
    lanes, paths = [], []
    for index, tool in enumerate(result.report["tools"]):
        colour = _COLOURS[index % len(_COLOURS)]
        runs = _runs_in_view(points, str(index))
        bars = [_bar(run[0]["time_s"], run[-1]["time_s"] + step_s, from_s, to_s) for run in runs]
        lanes.append({"name": tool["name"], "bars": [bar | {"colour": colour} for bar in bars]})
        lines = (
            " ".join("{:.0f},{:.0f}".format(*p["tips_px"][str(index)]) for p in run) for run in runs
        )
        paths.append({"name": tool["name"], "colour": colour, "lines": list(lines)})
    scored = [
        each.scores["dice"]
        for each in result.model.held_out_results()
        if each.scores["dice"] is not None
    ]
    is_whole = from_s == 0 and to_s >= duration_s(result)
    return {
        "lanes": lanes,
        "lanes_note": "When each tool was in view.",
        "paths": paths,
        "size": result.recording.facts["size"],
        **(_motion(result) if is_whole else _time_in_view(result, from_s, to_s)),
        "is_seen": result.recording.case in result.model.cases.all(),
        "held_out": scored
        and f"On {len(scored)} recordings of other cases its mean Dice is {fmean(scored):.3f}.",
    }


def _runs_in_view(points: list[dict[str, Any]], tool: str) -> list[list[dict[str, Any]]]:
    return [list(run) for seen, run in groupby(points, lambda p: tool in p["tips_px"]) if seen]


def _motion(result: Result) -> dict[str, Any]:
    measures = {
        "time_in_view_s": "Time in view, s",
        "path_px": "Path in the picture, px",
        "path_mm": "Path in space, mm",
        "confidence": "Confidence",
        "dice": "Accuracy (Dice)",
    }
    rows = [
        [tool["name"], *("–" if tool.get(key) is None else tool[key] for key in measures)]
        for tool in result.tools()
    ]
    return {"columns": ["Tool", *measures.values()], "rows": rows}


def _time_in_view(result: Result, from_s: float, to_s: float) -> dict[str, Any]:
    """Its other figures are of the whole video, and would tell of more than the stretch."""
    with (result.folder / TRACKS).open(encoding="utf-8", newline="") as file:
        rows = (row for row in csv.DictReader(file) if from_s <= float(row["time_s"]) < to_s)
        frames = Counter(int(row["mask_value"]) for row in rows)
    tools = enumerate(result.report["tools"], start=1)
    return {
        "columns": ["Tool", "Frames in view"],
        "rows": [[t["name"], frames[k]] for k, t in tools],
    }


def _bar(start_s: float, end_s: float, from_s: float, to_s: float) -> dict[str, Any]:
    left, right = (
        _LANE_WIDTH * (min(each, to_s) - from_s) / (to_s - from_s) for each in (start_s, end_s)
    )
    return {"x": round(left, 1), "width": round(max(right - left, 0.5), 1)}


def _tool(name: str, number: int) -> str:
    return spoken(name).capitalize() + (f" {number}" if number > 1 else "")
