import io
import shutil
import zipfile
from urllib.parse import urlencode

import numpy as np
import PIL.Image
import pytest
from django.urls import reverse

from apps.recordings import rigs
from apps.recordings.contents import separate_by_folder
from apps.recordings.models import Calibration, Recording, Rig
from surgvision.formats.manifest import MANIFEST
from surgvision.formats.tracker_log import read_log
from surgvision.recording import open_recording
from tests.apps.pages import run_jobs, submit
from tests.chessboard import TIP_MM, film_chessboard, pivot_poses, write_poses
from tests.samples import numbered_picture, replace_text, write_numbered_video

TIMES_MS = range(0, 400, 40)


def send_all(person, holder, folder):
    """Returns the page that the upload leads to."""
    api = f"/api/v1/{holder._meta.model_name}s/{holder.pk}"
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        facts = {"path": path.relative_to(folder), "size": path.stat().st_size, "modified_ms": 0}
        assert person.put(f"{api}/files/?{urlencode(facts)}", path.read_bytes()).status_code == 200
    page = person.post(f"{api}/check/").json()["page"]
    run_jobs()
    return page


def ready():
    run_jobs()
    assert [each.check_job.reason for each in Recording.objects.all() if not each.is_ready] == []
    return {each.name: each for each in Recording.objects.all()}


@pytest.fixture
def drop(tmp_path):
    (tmp_path / "drop").mkdir()
    return tmp_path / "drop"


@pytest.mark.parametrize(
    ("names", "folders"),
    [
        (["a/recording.toml", "a/v.mp4", "x/b/recording.toml", "c/v.avi"], ["a", "c", "x/b"]),
        (["a/video/v.mp4", "a/logs/l.tsv", "b/v.mp4", "camera.yml"], ["a", "b"]),
        (["video/v.mp4", "board/b.mp4", "logs/l.tsv"], []),
        (["recording.toml", "a/1.mp4", "b/2.mp4"], []),
        (["1.mp4", "2.mp4"], []),
    ],
)
def test_folders_are_separate_recordings_only_where_each_is_whole(names, folders):
    assert list(separate_by_folder(names)) == folders


@pytest.mark.parametrize("packed", ["folders", "one zip", "a zip each"])
def test_one_drop_becomes_many_recordings(owner, drop, tmp_path, packed):
    for name, count in {"Opération 1": 4, "手術 2": 7}.items():
        (folder := tmp_path / "all" / name).mkdir(parents=True)
        write_numbered_video(folder / "v.mp4", TIMES_MS[:count])
        if packed == "a zip each":
            shutil.make_archive(drop / name, "zip", folder)
    if packed == "one zip":
        shutil.make_archive(drop / "all", "zip", tmp_path, "all")
    send_all(owner, owner.new_recording(), tmp_path / "all" if packed == "folders" else drop)
    made = {name: (each.facts["frames"], each.files.names()) for name, each in ready().items()}
    assert made == {"Opération 1": (4, [MANIFEST, "v.mp4"]), "手術 2": (7, [MANIFEST, "v.mp4"])}


@pytest.mark.parametrize(("answer", "frames"), [("parts", [13]), ("separate", [10, 3])])
def test_loose_videos_are_parts_or_recordings_as_the_user_says(owner, drop, answer, frames):
    write_numbered_video(drop / "9.mp4", TIMES_MS)
    write_numbered_video(drop / "10.mp4", TIMES_MS[:3])
    page = send_all(owner, recording := owner.new_recording(), drop)
    assert "One after another: 9.mp4, 10.mp4" in owner.get(page).text
    if answer == "parts":
        submit(owner, page, video="9.mp4//10.mp4")
    else:
        owner.post(reverse("separate-recording", args=[recording.pk]))
    assert sorted((each.facts["frames"] for each in ready().values()), reverse=True) == frames


def test_a_folder_of_frames_is_asked_for_its_rate(owner, drop):
    for number in range(5):
        PIL.Image.fromarray(numbered_picture(number)).save(drop / f"{number}.png")
    page = send_all(owner, owner.new_recording(), drop)
    assert "A folder of frames needs this" in submit(owner, page).text
    submit(owner, page, frame_rate_hz="2,5")
    assert ready()["phantom"].facts["duration_s"] == 2


def test_a_table_is_mapped_once_and_the_mapping_is_offered_again(owner, recording, drop):
    log = read_log(recording / "aurora.tsv")
    header = ["t"] + [
        f"{name}_{part}" for name in "sab" for part in ["x", "y", "z", "qx", "qy", "qz", "qw"]
    ]
    columns = [np.hstack([each.positions_mm / 1000, each.quaternions]) for each in log.sensors]
    table = np.nan_to_num(np.column_stack([log.sensors[0].times_s, *columns]))
    np.savetxt(recording / "log.csv", table, "%.8f", ";", header=";".join(header), comments="")
    (recording / "aurora.tsv").unlink()
    for old, new in {
        "aurora.tsv": "log.csv",
        "Port 10": "s",
        "Port 11": "a",
        "Port 12": "b",
    }.items():
        replace_text(recording / MANIFEST, old, new)
    first = owner.upload(recording, name="first")
    assert "needs a column mapping" in first.check_job.reason

    address = reverse("recording-mapping", args=[first.pk]) + "?file=log.csv"
    assert submit(owner, address, save="").text.count("The file does not say") >= 2
    answers = {"unit": "m", "column0-unit": "s"}
    assert "Valid samples" in submit(owner, address, **answers).text
    submit(owner, submit(owner, address, **answers, save="").url)
    second = owner.upload(recording, name="second")
    submit(owner, reverse("describe-recording", args=[second.pk]))
    for each in ready().values():
        tool = open_recording(each.files.folder).rig.tools[0].sensor
        np.testing.assert_allclose(tool.positions_mm, log.sensors[1].positions_mm, atol=1e-4)


def test_a_saved_rig_describes_the_next_recording_and_travels_as_a_zip(owner, recording, drop):
    first = owner.upload(recording, name="first")
    owner.post(reverse("save-rig", args=[first.pk]), {"name": "Salle 2"})
    download = owner.get(reverse("rig-download", args=[Rig.objects.get().pk]))
    (drop / "rig.zip").write_bytes(download.content)
    assert "rig.toml" in zipfile.ZipFile(io.BytesIO(download.content)).namelist()
    send_all(owner, rig := owner.project.rigs.create(name="Copy"), drop)

    for path in recording.iterdir():
        if path.name not in ("video.mp4", "aurora.tsv"):
            path.unlink()
    details = {"project": owner.project.pk, "name": "second", "rig": rig.pk}
    made = owner.post("/api/v1/recordings/", details, "application/json").json()
    send_all(owner, Recording.objects.get(pk=made["id"]), recording)
    bars = [open_recording(each.files.folder).rig.bars(np.arange(5.0)) for each in ready().values()]
    np.testing.assert_equal(*bars)


def test_the_rig_of_another_project_cannot_be_used(owner, outsider, recording):
    rig = rigs.from_recording(owner.upload(recording), "Theirs")
    details = {"project": outsider.project.pk, "name": "x", "rig": rig.pk}
    assert outsider.post("/api/v1/recordings/", details, "application/json").status_code == 404
    address = reverse("use-rig", args=[outsider.new_recording().pk])
    assert outsider.post(address, {"rig": rig.pk}).status_code == 404


def test_a_rig_is_calibrated_from_its_own_recordings(owner, drop):
    film_chessboard(drop, frames=12)
    write_poses(drop / "pivot.mha", {"Hook": pivot_poses(TIP_MM)})
    page = send_all(owner, rig := owner.project.rigs.create(name="New"), drop)
    board = {"log": "board.igs.mha", "corners": "7x4", "square_mm": "8", "scope": "Scope"}
    submit(owner, reverse("calibrate-camera", args=[rig.pk]), source="board.mp4", **board)
    submit(owner, reverse("calibrate-tip", args=[rig.pk]), source="pivot.mha", sensor="Hook")
    run_jobs()
    assert "Residual 0.00 mm over 40 poses" in owner.get(page).text
    tip, camera = Calibration.objects.all()
    submit(owner, f"{page}?use={camera.pk}")
    rest = {"form-0-name": "hook", "form-0-axis": "0 0 1", "form-0-diameter_mm": "5"}
    submit(owner, f"{page}?use={tip.pk}", **rest)
    rig.refresh_from_db()
    assert rig.is_complete
    assert (list(rig.setup.tools[0].tip_mm), rig.setup.scope.sensor) == (TIP_MM, "Scope")


def test_only_what_is_inside_an_allowed_folder_is_imported(owner, settings, drop, tmp_path):
    address = reverse("import-recordings", args=[owner.project.pk])
    (case := drop / "case 1").mkdir()
    write_numbered_video(case / "v.mp4", TIMES_MS)
    (tmp_path / "private.txt").write_text("private")
    (case / "link.txt").symlink_to(tmp_path / "private.txt")
    (drop / "way out").symlink_to(tmp_path)
    assert owner.get(address, {"in": drop}).status_code == 400

    settings.IMPORT_DIRS = [drop]
    for closed in (drop / "..", drop / "way out"):
        assert owner.get(address, {"in": closed}).status_code == 400
        assert owner.post(f"{address}?in={drop}", {"sources": closed}).context["form"].errors
    owner.post(f"{address}?in={drop}", {"sources": case})
    assert ready()["case 1"].files.names() == [MANIFEST, "v.mp4"]
    assert (case / "v.mp4").exists()


@pytest.mark.parametrize(
    "line", ['rig = "../rig.toml"', 'probe = {sensor = "a", image_to_probe = "/a"}']
)
def test_no_key_of_a_manifest_leads_out_of_its_folder(owner, recording, line):
    (recording / MANIFEST).write_text(f'video = "video.mp4"\n{line}')
    assert "inside the recording" in owner.upload(recording).check_job.reason
