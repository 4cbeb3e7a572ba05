import json

import numpy as np
import pytest

from surgvision.errors import InputError
from surgvision.evaluation.masks import evaluate
from surgvision.evaluation.network_study import HeldOut, network_study
from surgvision.evaluation.reference import sample, write_via
from surgvision.formats.images import read_image
from surgvision.formats.video import Video
from surgvision.options import NetworkStudyOptions, SampleOptions


def test_frames_sampled_for_via_come_back_as_a_reference(labels, synthetic, tmp_path):
    frames = sample(synthetic, tmp_path / "sample", SampleOptions(frames=4, seed=3))["frames"]
    listed = json.loads((tmp_path / "sample/via.json").read_text())
    assert [each["filename"] for each in listed.values()] == [f"{at:06d}.png" for at in frames]
    third = next(
        each for each in Video(synthetic / "video.mp4").frames() if each.index == frames[2]
    )
    assert np.array_equal(
        read_image(tmp_path / f"sample/images/{third.stem}.png"), third.pixels(third.size)
    )

    write_via(tmp_path / "drawn.json", frames[:3], synthetic / "truth", ["left", "right"])
    scores = evaluate(labels, tmp_path / "drawn.json")
    assert scores["frames"] == 3
    assert min(scores["dice_per_tool"].values()) > 0.9
    angles = scores["angle_error_deg"]
    assert max(angles["vision"], angles["fusion"]) < 1.5 < 4 < angles["log"]


def test_the_network_study_scores_each_network_on_another_case_only(
    labels, unseen, synthetic, tmp_path
):
    write_via(tmp_path / "drawn.json", [10, 30], unseen / "truth", [])
    options = NetworkStudyOptions(networks=("mobilenet",), minutes=0.2)
    renamed = HeldOut(synthetic, synthetic / "truth", case="Another name")
    with pytest.raises(InputError, match="Another name is among the training data"):
        network_study([labels], [renamed], tmp_path / "out", options)
    report = network_study(
        [labels], [HeldOut(unseen, tmp_path / "drawn.json")], tmp_path / "out", options
    )
    [masks], [angles] = (table["rows"] for table in report["tables"])
    assert masks[:3] == ["mobilenet", "All", 2]
    assert float(masks[3].split()[0]) > 0.6
    assert float(angles[5].split()[0]) == pytest.approx(7, abs=3)  # the log's own error
    assert (tmp_path / "out/angles.tex").is_file()
