import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.stats import spearmanr

from surgvision.evaluation.masks import dice
from surgvision.formats.images import read_mask, write_mask
from surgvision.labelling.folder import Labels
from surgvision.labelling.quality import Judge
from surgvision.options import POOR_QUALITY
from surgvision.segmentation.training_data import open_training_set
from surgvision.tracking.follow import Follower
from surgweb.cli import main
from tests.samples import replace_text
from tests.surgvision.tracking.perfect import Perfect


@pytest.fixture
def copy(labels, tmp_path):
    skipped = shutil.ignore_patterns("feature-map")
    return shutil.copytree(labels, tmp_path / "labels", ignore=skipped)


def review(folder, capsys, *flags):
    status = main(["review", str(folder), "--worst", "150", *map(str, flags)])
    said = capsys.readouterr()
    return said.err if status else {each["frame"]: each for each in json.loads(said.out)}


@pytest.mark.parametrize("field_error", [0, 0.3])
def test_spoilt_masks_score_lower_the_more_they_are_spoilt(tmp_path, field_error):
    perfect, rng = Perfect(tmp_path, field_error=field_error), np.random.default_rng(0)
    alignment = perfect.align()[0]
    follower, judge, scores = Follower(alignment.rig), Judge(), []
    for each, reading, true in zip(
        perfect.frames, alignment.readings(perfect.times_s), perfect.masks, strict=True
    ):
        found = each.probability.copy()
        for x, y in rng.permutation(np.argwhere(true)[:, ::-1])[: rng.integers(4)].tolist():
            cv2.circle(
                found, (x, y), int(rng.integers(5, 30)), 255 * int(rng.integers(2)), cv2.FILLED
            )
        tracked = follower.step(each := replace(each, probability=found, reading=reading))
        scores.append((judge.quality(each, tracked)[0], dice(tracked.mask(), true)))
    quality, true_dice = np.transpose(scores)
    assert spearmanr(quality, true_dice).statistic > 0.6
    assert (quality[true_dice > 0.97] > POOR_QUALITY).mean() > 0.95
    assert np.median(quality[true_dice < 0.7]) < POOR_QUALITY


def test_poor_and_rejected_labels_stay_out_of_training_unless_accepted(copy, capsys):
    for label in Labels(copy).worst_first():
        if label.frame in (3, 4):
            start = f"\n{label.frame},{label.frame / 25:.4f},"
            replace_text(copy / "quality.csv", f"{start}{label.quality:.4f}", f"{start}0.2")
    listed = review(copy, capsys, "--accept", 4, "--reject", 9)
    assert list(listed)[:2] == [3, 4]
    assert [frame for frame, each in sorted(listed.items()) if not each["trains"]] == [3, 9]
    assert set(Labels(copy).masks()) - set(open_training_set(copy).masks) == {"000003", "000009"}
    assert "Frame 150 has no label" in review(copy, capsys, "--undo", 9, 150)
    assert review(copy, capsys)[9]["verdict"] == "rejected"
    assert review(copy, capsys, "--undo", 9)[9]["trains"]


def test_labels_with_no_quality_file_all_train(copy):
    (copy / "quality.csv").unlink()
    assert len(open_training_set(copy).masks) == 150


def test_clicks_mend_a_label_and_the_original_is_kept(copy, synthetic, capsys):
    true = read_mask(synthetic / "truth/000020.png")
    spoilt = cv2.circle(true * (true == 2), (200, 20), 15, 2, cv2.FILLED)
    write_mask(copy / "masks/000020.png", spoilt)
    columns = np.percentile(np.nonzero(true == 1)[1], [30, 90]).astype(int)
    clicks = [("--click", x, int(np.nonzero(true[:, x] == 1)[0].mean()), 1) for x in columns]
    listed = review(copy, capsys, "--fix", 20, *clicks[0], *clicks[1], "--click", 200, 20, 0)
    assert listed[20]["verdict"] == "fixed"
    assert dice(read_mask(open_training_set(copy).masks["000020"]), true) > 0.93
    assert "outside the 400×320 picture" in review(copy, capsys, "--fix", 20, "--click", 400, 5, 1)
    review(copy, capsys, "--undo", 20)
    assert (read_mask(Labels(copy).mask_path(20)) == spoilt).all()
