"""Any models and results in one table, with the spread over recordings."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse

from apps.graphs.models import GraphModel, GraphResult
from apps.models.models import Model
from apps.projects.access import find, render
from apps.projects.models import Project
from apps.results.models import Result

Compared = Model | Result | GraphModel | GraphResult
_MEASURES = {
    "dice": "Dice",
    "jaccard": "Jaccard",
    "interaction_map": "Interaction mAP",
    "accuracy": "Interaction accuracy",
    "triplet_accuracy": "Triplet accuracy",
    "detection_map50": "Detection mAP50",
}
_OFFERED = 50


@dataclass(frozen=True)
class _Scored:
    recording: str
    scores: dict[str, Any]
    is_seen: bool


def compare(request: HttpRequest, pk: UUID) -> HttpResponse:
    project = find(Project, request, pk)
    kinds = (project.models, project.results, project.graphmodels, project.graphresults)
    try:
        ids = {UUID(each) for each in request.GET.getlist("items")[:_OFFERED]}
    except ValueError:
        raise Http404 from None
    chosen = [row for rows in kinds for row in rows.filter(pk__in=ids)]
    if len(chosen) < len(ids):
        raise Http404
    scored = {row: list(_scored(row)) for row in chosen}
    measures = [key for key in _MEASURES if any(_values(each, key) for each in scored.values())]
    rows = [
        {
            "item": row,
            "cells": [_cell(each, key) for key in measures],
            "is_seen": any(e.is_seen for e in each),
        }
        for row, each in scored.items()
    ]
    context = {
        "project": project,
        "section": "results",
        "offered": list(
            dict.fromkeys([*chosen, *(row for rows in kinds for row in rows.all()[:_OFFERED])])
        ),
        "chosen": chosen,
        "measures": [_MEASURES[key] for key in measures],
        "rows": rows,
    }
    return render(request, "sharing/compare.html", context)


def _scored(row: Compared) -> Iterator[_Scored]:
    """A model is judged only on cases that it has not seen, by its latest result on each."""
    if isinstance(row, Result):
        yield _Scored(str(row.recording), row.scores, bool(row.scores.get("seen_in_training")))
    elif isinstance(row, GraphResult):
        yield _Scored(
            row.sequence, row.report.get("scores", {}), bool(row.report.get("seen_in_training"))
        )
    elif isinstance(row, Model):
        latest = {each.recording_id: each for each in row.held_out_results().order_by("created_at")}
        yield from (scored for each in latest.values() for scored in _scored(each))
    else:
        way = "own_boxes" if row.card["uses_pixels"] else "given_boxes"
        results = row.results.filter(
            report__options__given_boxes=way == "given_boxes", recording=None
        )
        by_sequence = {
            s.recording: s for each in results.order_by("created_at") for s in _scored(each)
        }
        if held_out := [each for each in by_sequence.values() if not each.is_seen]:
            yield from held_out
        elif validation := row.card["validation"]:
            yield _Scored(", ".join(validation["sequences"]), validation[way], False)


def _values(scored: list[_Scored], key: str) -> list[tuple[str, float]]:
    return [
        (each.recording, each.scores[key]) for each in scored if each.scores.get(key) is not None
    ]


def _cell(scored: list[_Scored], key: str) -> dict[str, Any] | None:
    if not (dots := _values(scored, key)):
        return None
    values = [value for _, value in dots]
    return {"mean": fmean(values), "sd": stdev(values) if len(values) > 1 else None, "dots": dots}
