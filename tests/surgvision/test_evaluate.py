import numpy as np

from surgvision.evaluation.masks import evaluate
from surgvision.formats.images import write_mask
from surgvision.output import write_report


def scores(folder, *frames):
    for side, name in enumerate(("masks", "reference")):
        (folder / name).mkdir()
        for index, pair in enumerate(frames):
            write_mask(folder / name / f"{index}.png", np.array([pair[side]], np.uint8))
    write_report(folder, "tracks", {"tools": [{"name": "a"}, {"name": "b"}], "case": "x"})
    return evaluate(folder, folder / "reference")


def test_scores_are_means_over_the_frames_that_show_a_tool(tmp_path):
    found = scores(
        tmp_path,
        ([1, 1, 2, 0], [2, 2, 1, 1]),
        ([0, 0, 0, 0], [2, 0, 0, 0]),
        ([1, 0, 0, 0], [0, 0, 0, 0]),
    )
    assert (found["frames"], found["dice"], found["jaccard"]) == (2, round(3 / 7, 4), 0.375)
    assert found["dice_per_tool"] == {"a": 0.5, "b": 0.6667}


def test_a_reference_that_does_not_tell_tools_apart_scores_them_together(tmp_path):
    found = scores(tmp_path, ([1, 2, 0], [255, 255, 0]))
    assert (found["dice"], found["dice_per_tool"]) == (1, {})
