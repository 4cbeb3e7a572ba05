from dataclasses import asdict

import pytest

from apps.graphs.models import GraphModel, GraphResult
from apps.jobs import lifecycle
from apps.studies.models import Study
from surgvision.evaluation.tables import Run, write_tables
from surgvision.formats.graph_lines import GRAPHS, write_graphs
from surgvision.graphs.options import GraphTrainOptions
from surgvision.graphs.scenes import Edge, Node, Scene, Vocabulary
from surgvision.graphs.storage import new_model, save_model
from surgvision.graphs.viewing import write_predicted, write_sequence
from surgvision.options import Options
from surgvision.output import write_report
from tests.apps.rows import MARKUP

WORDS = Vocabulary((MARKUP,), (MARKUP,), ("idle", MARKUP), True, False)


@pytest.fixture
def graph_rows(tracking_rows, owner):
    recording = tracking_rows["recordings"]

    def job():
        launched = lifecycle.launch("graph", MARKUP, [recording], Options(), None)
        launched.attempt_folder.mkdir(parents=True)
        lifecycle.cancel(launched)
        return launched

    runs, studied = [Run(MARKUP, MARKUP, 0, {"tools": 1, "recall": 0.5})], job()
    tables = write_tables(studied.attempt_folder, runs, {"recall": "Recall"})

    dataset = owner.project.graphdatasets.create(name=MARKUP, words=asdict(WORDS))
    marking = dataset.marking_of(recording)
    marking.picks_job = job()
    marking.save()
    write_report(marking.picks_job.attempt_folder, "picks", {"frames": [0]})
    (marking.picks_job.attempt_folder / "0.json").write_text("[]")

    trained, predicted = job(), job()
    network = new_model(WORDS, GraphTrainOptions(method="lookup"), has_frames=False)
    facts = {"cases": [MARKUP], "validation": None, "synthetic": True, "step_s": 1, "frames": 1}
    card = save_model(network, trained.attempt_folder, facts)
    model = GraphModel.publish(trained, MARKUP, card=card, dataset=dataset)

    nodes = (Node("tool", MARKUP, (1, 1, 9, 9)), Node("tissue", MARKUP, None))
    scenes = [Scene("a", 0, 0, (64, 48), nodes, (Edge(0, 1, {MARKUP: 0.9}),))]
    write_graphs(predicted.attempt_folder / GRAPHS, scenes)
    write_predicted(predicted.attempt_folder, WORDS, 1)
    report = write_sequence(predicted.attempt_folder, scenes, WORDS, 1) | {"step_s": 1}
    result = GraphResult.publish(
        predicted, MARKUP, model=model, recording=recording, marking=marking, report=report
    )
    return {
        "studies": Study.publish(studied, MARKUP, report={"tables": tables}),
        "graphdatasets": dataset,
        "markings": marking,
        "graphmodels": model,
        "graphresults": result,
        "study_file": "table.csv",
        "graph_file": "summary.csv",
        "graph_action": "train",
    }
