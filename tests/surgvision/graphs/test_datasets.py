import json
import shutil

import pytest

from surgvision.errors import InputError
from surgvision.formats.graph_dataset import read_graph_dataset

KIDNEY = ("kidney", "Idle", (0, 0, 90, 90))


def test_a_zip_reads_as_its_folder_does(endovis):
    folder = read_graph_dataset(endovis)
    zipped = read_graph_dataset(
        endovis.with_name(
            shutil.make_archive(endovis, "zip", endovis.parent, "endovis").rpartition("/")[2]
        )
    )
    assert folder == zipped
    assert (folder.vocabulary.tools, len(folder.vocabulary.interactions)) == (("scissors",), 13)
    assert folder.sequences["seq_1"][0].nodes[0].box == (0, 50, 160, 96)
    assert "no pictures" in folder.contents


def test_a_tool_listed_twice_holds_two_interactions(endovis, write_xml):
    box = (5, 5, 40, 40)
    write_xml(
        endovis / "seq_1/xml/frame000.xml",
        KIDNEY,
        ("hook", "Cutting", box),
        ("Hook", "Tissue Manipulation", box),
    )
    [edge] = read_graph_dataset(endovis).sequences["seq_1"][0].edges
    assert edge.scores == {"cutting": 1, "tissue_manipulation": 1}


def test_each_broken_file_is_named_and_the_rest_can_be_read(endovis, write_xml):
    write_xml(endovis / "seq_1/xml/frame001.xml", KIDNEY, ("hook", "Idle", (40, 5, 5, 40)))
    (endovis / "seq_2/xml/frame002.xml").write_text("<annotation><objects>")
    (endovis / "seq_3/xml/frame003.xml").write_text(
        '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>'
    )
    with pytest.raises(
        InputError,
        match=r"(?s)frame001.xml: the box of hook is inverted.*frame002.*frame003.*--skip-broken",
    ):
        read_graph_dataset(endovis)
    assert (
        list(map(len, read_graph_dataset(endovis, skip_broken=True).sequences.values())) == [29] * 3
    )


def test_cholec_tells_an_unlabelled_frame_from_an_empty_one_and_from_a_missing_one(make_cholec):
    root = make_cholec()
    labels = json.loads((root / "labels/VID01.json").read_text())
    labels["annotations"]["14"] = [[-1] * 15]
    (root / "labels/VID01.json").write_text(json.dumps(labels))
    (root / "videos/VID02/000003.png").unlink()
    dataset = read_graph_dataset(root, skip_broken=True)
    assert [(scene.is_labelled, len(scene.nodes)) for scene in dataset.sequences["VID01"][-3:]] == [
        (True, 2),
        (True, 0),
        (False, 0),
    ]
    assert dataset.problems == [
        "cholec/labels/VID02.json, frame 3: its picture is missing from videos/VID02."
    ]
    assert dataset.vocabulary.interactions[0] == "null_verb"


def test_the_real_datasets_have_their_known_sizes(real_data):
    endovis = read_graph_dataset(real_data / "endovis18-labels.zip")
    scenes = endovis.scenes(endovis.sequences)
    assert (len(scenes), sum(len(scene.edges) for scene in scenes)) == (2007, 4888)
    cholec = read_graph_dataset(real_data / "cholect50")
    assert sum(scene.is_labelled for scene in cholec.scenes(cholec.sequences)) == 1008
