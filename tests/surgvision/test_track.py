import csv

import cv2
import numpy as np
import PIL.Image
import pytest

from surgvision.errors import InputError
from surgvision.evaluation.masks import evaluate
from surgvision.formats.images import read_mask
from surgvision.formats.video import Video
from surgvision.options import TrackOptions
from surgvision.segmentation.model import open_model
from surgvision.segmentation.runtime import OpenVinoSegmenter, TorchSegmenter
from surgvision.tracking.track import track
from tests.samples import change_manifest


def rows(folder):
    with (folder / "tracks.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("tracker", "names"), [(True, ["Grasper", "Dissector"]), (False, ["track1", "track2"])]
)
def test_both_tools_are_followed_through_an_unseen_recording(
    model, unseen, tmp_path, tracker, names
):
    report = track(unseen, model, tmp_path / "out", TrackOptions(masks=True, tracker=tracker))
    scores = evaluate(tmp_path / "out", unseen / "truth")
    assert [tool["name"] for tool in report["tools"]] == names
    assert [tool["time_in_view_s"] for tool in report["tools"]] == [6, 6]
    assert min(scores["dice_per_tool"][name] for name in names) > 0.88
    assert not scores["seen_in_training"]
    assert report.get("clock_offset_s") == (pytest.approx(3.1, abs=0.04) if tracker else None)
    assert bool(rows(tmp_path / "out")[0]["log_tip_x_mm"]) == tracker


def test_each_row_is_the_least_squares_line_of_its_mask(model, synthetic, tmp_path):
    track(synthetic, model, tmp_path / "out", TrackOptions(masks=True))
    assert evaluate(tmp_path / "out", synthetic / "truth")["seen_in_training"]
    for row in rows(tmp_path / "out")[::17]:
        pixels = np.argwhere(
            read_mask(tmp_path / "out/masks" / row["mask"]) == int(row["mask_value"])
        )[:, ::-1]
        axis, centre = cv2.fitLine(pixels.astype(np.float32), cv2.DIST_L2, 0, 0.01, 0.01).reshape(
            2, 2
        )
        axis *= np.sign(axis[0]) * (1 if row["tool"] == "Grasper" else -1)  # it comes from the left
        tip = centre + axis * ((pixels - centre) @ axis).max()
        assert [float(row["tip_x"]), float(row["tip_y"])] == pytest.approx(tip, abs=1.5)
        assert np.cos(np.radians(float(row["angle_deg"])) - np.arctan2(axis[1], axis[0])) > 0.9999


def test_the_paper_s_tracking_finds_the_same_tools(model, unseen, tmp_path):
    options = TrackOptions(method="paper", masks=True, tracker=False)
    track(unseen, model, tmp_path / "out", options, only=range(0, 150, 10))
    scores = evaluate(tmp_path / "out", unseen / "truth")
    assert (scores["frames"], scores["dice"] > 0.88) == (15, True)
    assert scores["angle_error_deg"]["vision"] < 2


def test_a_folder_of_images_gets_masks_of_their_names_and_sizes(unrestricted, synthetic, tmp_path):
    (tmp_path / "stills").mkdir()
    frame = next(Video(synthetic / "video.mp4").frames())
    for name, size in (("é 10.jpg", (400, 320)), ("é 9.PNG", (801, 641))):
        PIL.Image.fromarray(frame.pixels(size)).save(tmp_path / "stills" / name)
    track(tmp_path / "stills", unrestricted, tmp_path / "out", TrackOptions(masks=True))
    assert read_mask(tmp_path / "out/masks/é 9.png").shape == (641, 801)
    assert [row["mask"] for row in rows(tmp_path / "out")] == ["é 9.png"] * 2 + ["é 10.png"] * 2


def test_a_tool_s_name_cannot_become_a_formula(model, recording, tmp_path):
    change_manifest(recording, lambda facts: facts["tools"][0].update(name="=1+1"))
    track(recording, model, tmp_path / "out")
    assert rows(tmp_path / "out")[0]["tool"] == "'=1+1"


def test_a_synthetic_model_is_refused_for_a_real_recording(model, recording, tmp_path):
    change_manifest(recording, lambda facts: facts.update(synthetic=False))
    with pytest.raises(InputError, match="only synthetic"):
        track(recording, model, tmp_path / "out")


def test_the_two_runtimes_agree(model, synthetic):
    size, opened = (384, 320), open_model(model)
    images = [
        (frame.index, frame.pixels(size)) for frame in Video(synthetic / "video.mp4").frames()
    ][::8]
    exported, in_torch = (
        dict(each.stream(images))
        for each in (OpenVinoSegmenter(opened, size), TorchSegmenter(opened, size, "cpu"))
    )
    assert list(exported) == list(in_torch) == [index for index, _ in images]
    assert all(
        ((exported[index] > 127) != (in_torch[index] > 127)).mean() < 0.003 for index in exported
    )
