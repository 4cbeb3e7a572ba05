import csv
import json
import shutil
import zipfile

import numpy as np
import onnxruntime
import pytest

from surgvision.errors import InputError
from surgvision.exchange.annotated import import_annotations
from surgvision.exchange.export import export
from surgvision.exchange.model_import import import_model
from surgvision.exchange.options import ExportOptions
from surgvision.formats.annotations import LabelMask, write_annotations
from surgvision.formats.graph_lines import GRAPHS, write_graphs
from surgvision.formats.images import images_by_stem, read_mask
from surgvision.formats.tracker_log import read_log
from surgvision.formats.video import Video
from surgvision.geometry.poses import invert
from surgvision.graphs.scenes import Edge, Node, Scene
from surgvision.output import read_report, write_report
from surgvision.recording import open_recording
from surgvision.segmentation.model import open_model
from surgvision.segmentation.runtime import open_segmenter
from surgvision.segmentation.training_data import open_training_set
from surgweb.cli import main
from tests.samples import replace_text


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def named_masks(folder, names):
    masks = images_by_stem(folder / "masks")
    return {stem: np.array(["", *names])[read_mask(path)] for stem, path in masks.items()}


def tool_names(folder):
    return [tool["name"] for tool in read_report(folder)["tools"]]


@pytest.mark.parametrize("format", ["coco", "via", "cvat", "png"])
def test_labels_come_back_pixel_for_pixel_as_data_to_train_on(labels, recording, tmp_path, format):
    out = tmp_path / f"é{ExportOptions(format=format).suffix}"
    assert (
        main(["export", str(labels), "--format", format, "--every", "30", "--out", str(out)]) == 0
    )
    import_annotations(out, recording, back := tmp_path / "back")
    made, found = (named_masks(each, tool_names(each)) for each in (labels, back))
    assert len(found) == 5
    assert all((mask == made[stem]).all() for stem, mask in found.items())
    assert len(list(open_training_set(back).samples(9))) == 5


def test_exported_frames_and_their_outlines_make_a_training_folder(labels, recording, tmp_path):
    options = ExportOptions(format="coco", frames=True, every=50)
    export(labels, tmp_path / "a.zip", options, source=recording)
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "a")
    import_annotations(tmp_path / "a.zip", tmp_path / "a/images", tmp_path / "data")
    assert [each.target.any() for each in open_training_set(tmp_path / "data").samples(9)] == [
        True
    ] * 3


@pytest.mark.parametrize(
    ("name", "boxes", "cause"),
    [("frame_150.png", False, "none of the frames 000000 to 000149"), ("0.png", True, "boxes")],
)
def test_outlines_that_cannot_be_learnt_from_are_refused(recording, tmp_path, name, boxes, cause):
    mask = LabelMask(name, np.ones((320, 400), np.uint8))
    write_annotations(tmp_path / "a.json", "coco", [mask], ["hook"], boxes=boxes)
    with pytest.raises(InputError, match=cause):
        import_annotations(tmp_path / "a.json", recording, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_sequence_holds_each_corrected_tip_and_its_direction(labels, recording, tmp_path):
    export(labels, tmp_path / "a.igs.mha", ExportOptions(format="slicer"), source=recording)
    log, camera = read_log(tmp_path / "a.igs.mha"), open_recording(recording).rig.camera
    fused = [row for row in rows(labels / "tips.csv") if row["state"] == "fused"][::20]
    assert len(fused) > 5
    for row in fused:
        at_s = np.array([float(row["time_s"])])
        [tip], [eye] = (log.sensor(name).poses_at(at_s) for name in (row["tool"], "Camera"))
        assert tip[:3, 3] == pytest.approx([float(row[f"tip_{axis}_mm"]) for axis in "xyz"])
        end, behind = camera.project((invert(eye) @ tip @ [[0, 0], [0, 0], [0, -3], [1, 1]])[:3].T)
        turn = np.angle(complex(*end - behind), deg=True) - float(row["fused_angle_deg"])
        assert abs((turn + 180) % 360 - 180) < 0.2


def test_poses_are_not_exported_against_another_calibration(labels, recording, tmp_path):
    replace_text(recording / "camera.yml", "width: 400", "width:  400")
    with pytest.raises(InputError, match=r"camera\.yml is not the file"):
        export(labels, tmp_path / "a.mha", ExportOptions(format="slicer"), source=recording)
    assert [path.name for path in tmp_path.iterdir()] == ["phantom"]


def changed_pixels(first, second, index):
    a, b = (
        next(each for each in Video(path).frames() if each.index == index)
        for path in (first, second)
    )
    return np.abs(a.pixels(a.size).astype(int) - b.pixels(a.size)).max(axis=2) > 20


def test_the_burnt_in_video_marks_the_tools_in_every_frame_s_own_place(labels, recording, tmp_path):
    export(labels, tmp_path / "a.mp4", ExportOptions(format="video"), source=recording)
    assert len(Video(tmp_path / "a.mp4")) == 150
    for index in (10, 120):
        changed = changed_pixels(tmp_path / "a.mp4", recording / "video.mp4", index)
        is_tool = read_mask(labels / f"masks/{index:06d}.png") > 0
        assert changed[is_tool].mean() > 0.5 > 0.08 > changed[~is_tool].mean()


def test_a_graph_s_boxes_are_burnt_in_for_as_long_as_they_hold(recording, tmp_path):
    nodes = (Node("tool", "hook", (100, 100, 200, 200)), Node("tissue", "liver", None))
    edges = (Edge(0, 1, {"idle": 0.1, "cut": 0.9}),)
    write_graphs(
        tmp_path / GRAPHS, [Scene("a", 25 * at, at, (400, 320), nodes, edges) for at in (0, 1)]
    )
    write_report(tmp_path, "graphs", {"step_s": 1})
    export(tmp_path, tmp_path / "a.mp4", ExportOptions(format="video"), source=recording)
    sides = [
        changed_pixels(tmp_path / "a.mp4", recording / "video.mp4", at)[150, 200] for at in (49, 50)
    ]
    assert sides == [True, False]


def test_every_table_is_in_the_csv_export(labels, tmp_path):
    export(labels, tmp_path / "a.zip", ExportOptions(format="csv"))
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path)
    assert rows(tmp_path / "tracks.csv") == rows(labels / "tracks.csv")
    assert [row["name"] for row in rows(tmp_path / "tools.csv")] == tool_names(labels)
    assert float(rows(tmp_path / "tracker_error.csv")[0]["logged_angle_deg"]) > 0


def test_a_model_answers_alike_after_import_and_in_onnx_runtime(model, recording, tmp_path):
    export(model, tmp_path / "a.surgweb", ExportOptions(format="model"))
    export(model, tmp_path / "a.onnx", ExportOptions(format="onnx"))
    assert import_model(tmp_path / "a.surgweb", tmp_path / "copy") == open_model(model).card
    frame = next(Video(recording / "video.mp4").frames())
    segmenters = [
        open_segmenter(open_model(each), frame.size) for each in (model, tmp_path / "copy")
    ]
    image = frame.pixels(segmenters[0].size)
    own, imported = (next(each.stream([(0, image)]))[1] for each in segmenters)
    onnxruntime.disable_telemetry_events()
    [[outside]] = onnxruntime.InferenceSession(tmp_path / "a.onnx").run(
        None, {"images": image[None]}
    )
    assert (own > 127).any() and (own == imported).all()
    assert ((own > 127) != (outside > 127)).mean() < 0.002


@pytest.mark.parametrize(
    ("change", "weights", "cause"),
    [
        ({}, b"\x80\x04a pickle.", "damaged"),
        ({"arch": "another"}, None, "do not make a network"),
        ({"format_version": 99}, None, "newer surgweb"),
        ({"input_area": 10**12}, None, "input_area"),
    ],
)
def test_a_bad_model_file_is_refused_and_leaves_nothing(model, tmp_path, change, weights, cause):
    with zipfile.ZipFile(tmp_path / "a.surgweb", "w") as archive:
        archive.writestr("card.json", json.dumps(open_model(model).card | change))
        archive.writestr(
            "weights.safetensors", weights or (model / "weights.safetensors").read_bytes()
        )
    with pytest.raises(InputError, match=rf"a\.surgweb is not a model.*{cause}"):
        import_model(tmp_path / "a.surgweb", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["a.surgweb"]
