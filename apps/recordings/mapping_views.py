"""Saying how a table is to be read, and seeing what comes of it."""

from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode

from apps.projects.access import find, render
from apps.recordings.contents import Contents
from apps.recordings.mapping_forms import MappingForms
from apps.recordings.models import Recording, Rig
from apps.recordings.tables import Tables
from surgvision.errors import InputError
from surgvision.formats.mapped_log import read_mapped_log
from surgvision.formats.proposal import propose_mapping
from surgvision.geometry.poses import Sensor

_PLOTTED_SAMPLES = 1000


def for_recording(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _map(request, find(Recording, request, pk), reverse("describe-recording", args=[pk]))


def for_rig(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _map(request, find(Rig, request, pk), reverse("rig", args=[pk]))


def _map(request: HttpRequest, holder: Recording | Rig, back: str) -> HttpResponse:
    project, name = holder.project, request.GET.get("file", "")
    logs = [name] if name in Contents(holder.files.names()).files else []
    tables = Tables(project, holder.files.folder, logs)
    if (table := tables.found.get(name)) is None:
        raise InputError(f"{holder} has no table of that name.")
    if saved := tables.mapping(key := tables.suggestion()):
        facts = saved.model_dump() | {"name": dict(tables.choices())[key]}
    else:
        facts = propose_mapping(table) | {"name": PurePosixPath(name).stem}
    forms, log = MappingForms(table, facts, request.POST or None), None
    if mapping := forms.mapping():
        try:
            log = read_mapped_log(table, mapping, most_blocks=1)
        except InputError as error:
            forms.table.add_error(None, str(error))
    if mapping and log and "save" in request.POST:
        title = forms.table.cleaned_data["name"]
        project.columnmappings.update_or_create(
            name=title, defaults={"facts": mapping.model_dump(exclude_defaults=True)}
        )
        return redirect(f"{back}?{urlencode({'mapping': title})}")
    context = {"project": project, "section": "recordings", "name": name, "back": back}
    context |= {"table": table, "forms": forms, "log": log}
    context["series"] = list(map(_series, log.sensors)) if log else []
    page = "mapping_result" if "HX-Request" in request.headers else "mapping"
    return render(request, f"recordings/{page}.html", context)


def _series(sensor: Sensor) -> dict[str, Any]:
    step, seen_mm = len(sensor.times_s) // _PLOTTED_SAMPLES + 1, sensor.positions_mm[sensor.valid]
    plotted_mm = sensor.positions_mm[::step].round(2).T
    return {
        "name": sensor.name,
        "samples": len(sensor.times_s),
        "valid": len(seen_mm),
        "distance_mm": np.linalg.norm(seen_mm, axis=1).mean() if seen_mm.size else None,
        "range_mm": np.ptp(seen_mm, axis=0).max() if seen_mm.size else None,
        "time_s": sensor.times_s[::step].round(3).tolist(),
        "position_mm": np.where(np.isnan(plotted_mm), np.array(None), plotted_mm).tolist(),
    }
