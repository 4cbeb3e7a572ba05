import io
import zipfile
from datetime import timedelta

import av
import numpy as np
import PIL.Image
import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.exchange.models import Export
from apps.sharing.models import Comment, Link
from surgvision.formats.video import Video
from surgvision.outside import likely_outside
from tests.cast import work


@pytest.fixture
def result(tracking_rows):
    for row in (
        tracking_rows["results"],
        tracking_rows["recordings"],
        tracking_rows["recordings"].case,
    ):
        row.name = "Private name"
        row.save()
    return tracking_rows["results"]


def share(person, result, **fields):
    made = person.act("share", result.kind, result.pk, title="For a guest", **fields).json()
    return made["id"], made["link"]


def pictures(content):
    with av.open(io.BytesIO(content)) as video:
        assert [stream.type for stream in video.streams] == ["video"]
        return np.stack([frame.to_ndarray(format="rgb24") for frame in video.decode()])


def test_a_guest_sees_a_stretch_s_figures_and_video_only_once_an_owner_has_watched_it(
    result, owner
):
    (link, address), guest = share(owner, result, from_s="0:01", to_s=2), Client()
    page = guest.get(address).text
    assert "Dissector</td><td>25<" in page
    assert not any(
        secret in page for secret in ("Private name", "video.mp4", str(result.pk), 'href="/')
    )

    owner.act("link-make-clip", link)
    work()
    assert "watch it" in owner.act("link-video", link, shown=True).json()["detail"]
    assert guest.get(f"{address}video.mp4").status_code == 404
    assert zipfile.ZipFile(
        io.BytesIO(owner.get(reverse("link-bundle", args=[link])).getvalue())
    ).namelist() == ["index.html"]

    owner.get(reverse("link-clip", args=[link]))
    owner.act("link-video", link, shown=True)
    assert len(pictures(guest.get(f"{address}video.mp4").getvalue())) == 25
    bundle = zipfile.ZipFile(io.BytesIO(owner.get(reverse("link-bundle", args=[link])).getvalue()))
    assert (bundle.read("index.html").decode(), bundle.namelist()[1]) == (
        guest.get(address).text,
        "video.mp4",
    )

    owner.act("link-revoke", link)
    assert {guest.get(address + each).status_code for each in ("", "video.mp4")} == {404}
    assert owner.get(reverse("link-bundle", args=[link])).status_code == 400


def test_a_link_ends_when_it_expires_or_its_result_is_deleted(result, owner):
    _, address = share(owner, result)
    owner.act("delete", "recording", result.recording_id)
    assert Client().get(address).status_code == 404
    owner.act("restore", owner.project.pk, result.recording_id)
    assert Client().get(address).status_code == 200
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().get(address).status_code == 404


def test_a_blank_reaches_the_pixels_of_everything_made_before_and_after(
    result, owner, tracking_rows, django_capture_on_commit_callbacks
):
    recording, (link, address) = result.recording, share(owner, result, to_s=0.2)
    owner.act("link-make-clip", link)
    owner.act("result-export", result.pk, format="coco", frames=True, every=99)
    work()
    owner.get(reverse("link-clip", args=[link]))
    owner.act("link-video", link, shown=True)
    earlier = [Export.objects.get().path, Link.objects.get().clip, tracking_rows["stages"].folder]
    original = (recording.files.folder / "video.mp4").read_bytes()

    with django_capture_on_commit_callbacks(execute=True):
        assert owner.act("blanks", recording.pk, right=50, bottom=25).status_code == 200
    proxy = reverse("recording-proxy", args=[recording.pk, "video.mp4"])
    assert not any(path.exists() for path in earlier)
    assert {owner.get(each).status_code for each in (proxy, f"{address}video.mp4")} == {404}
    work()
    owner.act("blanks", recording.pk, from_s=1, to_s=2)
    work()
    owner.act("link-make-clip", link)
    work()

    video = pictures(owner.get(proxy).getvalue())
    assert np.flatnonzero(video.max(axis=(1, 2, 3)) < 30).tolist() == list(range(25, 51))
    still = reverse(
        "reference-image", args=[tracking_rows["references"].pk, tracking_rows["still"]]
    )
    thumbnail = reverse("thumbnail", args=["result", result.pk])
    stills = [
        np.asarray(PIL.Image.open(io.BytesIO(owner.get(each).getvalue())))
        for each in (still, thumbnail)
    ]
    for image in (video[0], *stills, pictures(Link.objects.get().clip.read_bytes())[0]):
        height, width, _ = image.shape
        assert image[: height // 4 - 4, : width // 2 - 4].mean() < 4 < image[height // 2 :].mean()
    assert owner.get(reverse("original", args=[recording.pk, "video.mp4"])).getvalue() == original


def test_a_time_with_no_tissue_in_view_is_suggested(tmp_path):
    from surgvision.formats.mp4 import write_mp4

    tissue, room = (
        np.full((48, 64, 3), colour, np.uint8) for colour in ((170, 80, 70), (120, 150, 170))
    )
    frames = [(second / 2, room if 8 <= second < 12 else tissue) for second in range(20)]
    write_mp4(tmp_path / "a.mp4", frames, (64, 48), 2)
    assert likely_outside(Video(tmp_path / "a.mp4")) == [(3, 6.5)]


def test_the_bin_names_dependents_restores_and_removes_files(
    rows, owner, django_capture_on_commit_callbacks
):
    recording, model, project = rows["recordings"], rows["models"], owner.project
    asked = owner.get(reverse("delete", args=["recording", recording.pk])).context["dependents"]
    assert {"dataset", "result", "reference", "graphresult", "link", "export"} <= {
        row.kind for row in asked
    }
    owner.act("delete", "model", model.pk)
    owner.act("delete", "recording", recording.pk)
    owner.act("restore", project.pk, model.pk)
    assert [
        owner.get(row.get_absolute_url()).status_code for row in (model, recording, rows["results"])
    ] == [200, 404, 404]
    owner.act("restore", project.pk, recording.pk)
    assert owner.get(rows["results"].get_absolute_url()).status_code == 200

    owner.act("delete", "recording", recording.pk)
    with django_capture_on_commit_callbacks(execute=True):
        assert owner.act("empty-bin", project.pk).status_code == 200
    gone = [
        recording.files.folder,
        recording.check_job.folder,
        *(rows[n].folder for n in ("results", "datasets", "graphresults", "exports")),
    ]
    assert [path for path in gone if path.exists()] == []
    assert not (project.binned.exists() or Comment.objects.exists() or project.tags.exists())
    assert model.folder.exists() and owner.get(model.get_absolute_url()).status_code == 200


def test_what_a_job_is_using_cannot_be_deleted(result, owner):
    owner.act(
        "launch", owner.project.pk, "track", recordings=[result.recording_id], model=result.model_id
    )
    assert "is using this" in owner.act("delete", "model", result.model_id).json()["detail"]


def test_a_comment_opens_at_its_frame_and_tells_those_it_names(result, owner, colleague):
    ann, anna = colleague("reviewer", "ann"), colleague("viewer", "anna")
    made = owner.act(
        "comment", "result", result.pk, text="Look, @Ann.", frame=50, until_frame=25
    ).json()
    ann.act("comment", "result", result.pk, text="Seen", reply_to=made["id"])
    thread = Comment.objects.get(pk=made["id"])
    assert (thread.time_s, thread.until_s, thread.replies.get().text) == (1, 2, "Seen")
    assert ann.user.notices.get().page == f"{result.get_absolute_url()}?at=25#comment-{thread.pk}"
    assert "answered" in owner.user.notices.first().text
    assert not anna.user.notices.exists()
    assert ann.act("comment-delete", thread.pk).status_code == 403


def test_a_clinician_s_home_shows_what_awaits_them_until_they_have_reviewed_it(
    result, owner, colleague
):
    clinician = colleague("reviewer")
    handover = owner.act("handover", "result", result.pk, to="reviewer", awaits_review=True).json()
    assert "Awaiting your review" in clinician.get("/", follow=True).text
    clinician.act("handover-done", handover["id"])
    assert "Awaiting your review" not in clinician.get("/", follow=True).text
    assert "reviewer has reviewed" in owner.get(reverse("inbox")).text
    owner.project.members.remove(clinician.user)
    assert "Private name" not in clinician.get(reverse("inbox")).text


def test_the_audit_log_says_who_viewed_changed_exported_and_shared(result, owner, colleague):
    viewer = colleague("viewer", "+viewer")
    for address in (result.get_absolute_url(),) * 2 + (reverse("result-csv", args=[result.pk]),):
        viewer.get(address)
    viewer.act("tags", "result", result.pk, tags="refused")
    owner.act("tags", "result", result.pk, tags="a")
    owner.post(reverse("share", args=["result", result.pk]), {"title": ""})
    Client().get(share(owner, result)[1])
    lines = (
        owner.get(reverse("audit-csv", args=[owner.project.pk])).getvalue().decode().splitlines()
    )
    assert [line.split(",")[1:4] for line in lines[6:1:-1]] == [
        ["'+viewer", "viewed", "Private name"],
        ["'+viewer", "exported", "Private name"],
        ["owner", "changed", "Private name"],
        ["owner", "shared", "Private name"],
        ["A link's guest", "viewed", "For a guest"],
    ]


def test_models_and_results_are_compared_with_their_spread(result, owner):
    result.scores = {"dice": 0.8, "jaccard": 0.7}
    result.save()
    address, items = reverse("compare", args=[owner.project.pk]), [result.model_id, result.pk]
    seen, _ = owner.get(address, {"items": items}).context["rows"]
    result.model.cases.clear()
    held_out, own = owner.get(address, {"items": items}).context["rows"]
    assert (seen["cells"], held_out["cells"]) == ([None, None], own["cells"])
    assert own["cells"][0]["dots"] == [("Private name", 0.8)]


def test_a_label_or_an_outline_that_someone_has_just_changed_is_not_overwritten(
    tracking_rows, owner, colleague
):
    other, dataset, reference = (
        colleague("reviewer"),
        tracking_rows["datasets"],
        tracking_rows["references"],
    )
    for route, arguments, fields, page in (
        (
            "dataset-decide",
            (dataset.pk, 0),
            {"verdict": "rejected"},
            reverse("dataset-review", args=[dataset.pk]),
        ),
        (
            "reference-save",
            (reference.pk, tracking_rows["still"]),
            {"outlines": "[]"},
            reference.get_absolute_url(),
        ),
    ):
        assert owner.act(route, *arguments, **fields).status_code == 200
        assert "has changed" in other.act(route, *arguments, **fields).json()["detail"]
        seen = other.get(page, {"frame": arguments[1]}).context["seen"]
        assert other.act(route, *arguments, **fields, seen=seen).status_code == 200
