from urllib.parse import unquote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.exchange.models import Export
from apps.jobs.models import Job
from surgvision.formats.video import Video
from tests.apps.pages import run_jobs


def downloaded(person, address):
    answer = person.get(address)
    name = unquote(answer["Content-Disposition"].rpartition("''")[2].rpartition("=")[2].strip('"'))
    return SimpleUploadedFile(name, b"".join(answer.streaming_content))


def finished(answer):
    assert answer.status_code == 302
    run_jobs()
    job = Job.objects.latest("created_at")
    assert job.state == Job.State.SUCCEEDED, job.reason
    return job.output


def test_an_export_keeps_its_name_and_comes_back_as_a_dataset(tracking_rows, owner):
    result = tracking_rows["results"]
    result.name = "Opération / 手術"
    result.save()
    address = reverse("result-export", args=[result.pk])
    export = finished(owner.post(address, {"format": "cvat", "every": 50}))
    assert export.get_absolute_url() in owner.get(address).text
    file = downloaded(owner, export.get_absolute_url())
    assert file.name == "Opération _ 手術 cvat.xml"

    given = {"recording": result.recording_id, "file": file}
    dataset = finished(owner.post(reverse("import-annotations", args=[owner.project.pk]), given))
    assert list(dataset.masks()) == ["000000", "000050", "000100"]
    for page in (dataset.get_absolute_url(), reverse("dataset-review", args=[dataset.pk])):
        assert owner.get(page).status_code == 200


@pytest.mark.parametrize("kind", ["model", "graphmodel"])
def test_a_model_moves_to_another_project_with_its_card(
    tracking_rows, graph_rows, exchange_rows, owner, outsider, kind
):
    own = (tracking_rows | graph_rows)[f"{kind}s"]
    file = downloaded(owner, reverse(f"{kind}-file", args=[own.pk]))
    copy = finished(
        outsider.post(reverse("import-model", args=[outsider.project.pk]), {"file": file})
    )
    assert (type(copy), copy.project, copy.card["cases"]) == (
        type(own),
        outsider.project,
        own.card["cases"],
    )
    assert "Not validated" in outsider.get(copy.get_absolute_url()).text
    if kind == "model":
        assert [case.name for case in copy.cases.all()] == own.card["cases"]


def test_a_graph_result_is_exported_as_a_video(graph_rows, owner):
    finished(owner.post(reverse("graphresult-export", args=[graph_rows["graphresults"].pk])))
    assert len(Video(Export.objects.get().path)) == 150
