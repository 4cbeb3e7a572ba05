"""A result's files. The prediction is as the model wrote it; the tables include corrections."""

import tempfile
import zipfile
from dataclasses import astuple, fields
from pathlib import Path
from uuid import UUID

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from apps.graphs.models import GraphResult
from apps.graphs.reading import Reading
from apps.projects.access import find
from apps.projects.storage import send_file
from apps.recordings.files import download_name
from surgvision.evaluation.tables import write_csv
from surgvision.formats.endovis import endovis_xml
from surgvision.formats.graph_lines import GRAPHS
from surgvision.graphs.timeline import TIMELINE, Total, episodes, write_timeline


def download(request: HttpRequest, pk: UUID, graph_file: str) -> HttpResponseBase:
    result = find(GraphResult, request, pk)
    name = download_name(result, f" {graph_file}")
    if graph_file == GRAPHS:
        return send_file(request, result.folder / GRAPHS, download_as=name)
    if graph_file not in _WRITERS:
        raise Http404
    with tempfile.TemporaryDirectory() as scratch:  # the open file outlives its folder
        path = Path(scratch, graph_file)
        _WRITERS[graph_file](path, result, Reading.with_corrections(result))
        return send_file(request, path, download_as=name)


def _timeline(path: Path, result: GraphResult, reading: Reading) -> None:
    found = episodes(reading.moments, reading.step_s, reading.end_s)
    write_timeline(path, [(result.sequence or str(result.recording), found)])


def _summary(path: Path, _: GraphResult, reading: Reading) -> None:
    write_csv(path, [field.name for field in fields(Total)], map(astuple, reading.totals))


def _endovis(path: Path, result: GraphResult, reading: Reading) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for moment in reading.moments:
            xml = endovis_xml(moment, result.report["size"])
            archive.writestr(f"seq_1/xml/frame{moment.frame:03d}.xml", xml)


_WRITERS = {TIMELINE: _timeline, "summary.csv": _summary, "endovis.zip": _endovis}
