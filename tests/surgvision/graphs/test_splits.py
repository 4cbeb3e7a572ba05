import shutil

import pytest
import torch

from surgvision.errors import InputError
from surgvision.formats.graph_dataset import read_graph_dataset
from surgvision.formats.graph_marks import write_marks
from surgvision.graphs.options import GraphTrainOptions
from surgvision.graphs.scenes import Vocabulary
from surgvision.graphs.splits import each_case, training_scenes
from surgvision.graphs.storage import new_model
from surgvision.graphs.train import graph_train
from surgvision.synthetic.interactions import VOCABULARY, Operation
from tests.samples import replace_text


@pytest.fixture
def marks(tmp_path):
    """Three operations, of which the first two are one case."""
    scenes = [Operation(seed, 2).scene(0, 0) for seed in range(3)]
    cases = {scene.sequence: "Pig" for scene in scenes[:2]}
    write_marks(tmp_path / "marks", [(s, "ann") for s in scenes], VOCABULARY, cases, synthetic=True)
    return tmp_path / "marks"


def test_a_copy_of_a_held_out_sequence_is_refused(endovis):
    shutil.copytree(endovis / "seq_1", endovis / "seq_9")
    data = read_graph_dataset(endovis)
    with pytest.raises(InputError, match=r"seq_9 and seq_1 .* a copy"):
        training_scenes(data, ["seq_9"])
    assert len(training_scenes(data, ["seq_9", "seq_1"])) == 60


def test_a_case_stays_on_one_side(marks):
    data = read_graph_dataset(marks)
    assert list(map(len, each_case(data))) == [2, 1]
    with pytest.raises(InputError, match="same case, Pig"):
        training_scenes(data, ["Synthetic operation 1"])


def test_datasets_are_joined_if_they_fit(marks, endovis, make_cholec):
    joined = read_graph_dataset([endovis, marks])
    assert (joined.vocabulary.tissues, len(joined.sequences)) == (("kidney", "gallbladder"), 6)
    assert not (joined.is_synthetic or joined.has_frames)
    with pytest.raises(InputError, match="both have a sequence seq_1"):
        read_graph_dataset([endovis, endovis])
    with pytest.raises(InputError, match="one boxes tissues"):
        read_graph_dataset([marks, make_cholec()])


def test_a_broken_line_of_marks_is_named(marks):
    replace_text(marks / "labels.jsonl", "frames/000001.jpg", "../secret.jpg")
    with pytest.raises(InputError, match=r"line 2: its picture ../secret.jpg is missing"):
        read_graph_dataset(marks)
    assert len(read_graph_dataset(marks, skip_broken=True).sequences) == 2


def test_a_detector_that_starts_from_another_knows_the_shared_tools_by_name():
    earlier, later = (
        new_model(
            Vocabulary(tools, ("duct",), ("idle",), True, False), GraphTrainOptions(seed=seed), True
        )
        for seed, tools in enumerate([("hook", "clip"), ("clip", "needle", "hook")])
    )
    later.start_from(earlier)
    patches = torch.randn(1, 4, 4, 768)
    (*before, old_names), (*after, new_names) = earlier.detector(patches), later.detector(patches)
    assert all(map(torch.equal, before, after))
    assert torch.equal(old_names, new_names[..., [2, 0]])


def test_a_starting_model_must_fit(marks, endovis, tmp_path):
    graph_train(endovis, tmp_path / "blind", GraphTrainOptions(method="lookup"))
    with pytest.raises(InputError, match="nothing to lend"):
        graph_train(marks, tmp_path / "out", start_from=tmp_path / "blind")
