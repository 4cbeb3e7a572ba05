import pytest

from apps.jobs import lifecycle
from apps.studies.models import Study
from surgvision.evaluation.tables import Run, write_tables
from surgvision.options import Options
from tests.apps.rows import MARKUP


@pytest.fixture
def graph_rows(tracking_rows, owner):
    job = lifecycle.launch("graph-study", MARKUP, [tracking_rows["recordings"]], Options(), None)
    job.attempt_folder.mkdir(parents=True)
    runs = [Run(MARKUP, MARKUP, 0, {"tools": 1, "recall": 0.5})]
    report = {"tables": write_tables(job.attempt_folder, runs, {"recall": "Recall"})}
    return {"studies": Study.publish(job, MARKUP, report=report), "study_file": "table.csv"}
