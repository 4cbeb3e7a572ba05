import shutil

import pytest

from apps.datasets.models import Dataset
from apps.jobs import lifecycle
from apps.models.models import Model
from apps.results import pipelines
from apps.results.models import Result
from surgvision.options import LabelOptions, TrainOptions
from surgvision.output import read_report
from tests.apps.rows import MARKUP
from tests.samples import change_manifest


@pytest.fixture
def tracking_rows(owner, recording, labels, model):
    change_manifest(recording, lambda facts: facts["tools"][0].update(name=MARKUP))
    uploaded = owner.upload(recording, name=MARKUP, case=MARKUP)
    report = read_report(labels)
    report["tools"][0]["name"] = MARKUP
    jobs = [uploaded.check_job]
    for job in pipelines.analyse([uploaded], LabelOptions(), TrainOptions(), owner.user):
        jobs.append(claimed := lifecycle.claim(job.pk))
        shutil.copytree(labels, claimed.attempt_folder)
        lifecycle.succeed(claimed, lambda: None)
    dataset = Dataset.publish(jobs[1], MARKUP, recording=uploaded, report=report)
    trained = Model.publish(jobs[2], MARKUP, card=read_report(model, "card.json"))
    trained.datasets.add(dataset)
    trained.cases.add(uploaded.case)
    result = Result.publish(jobs[3], MARKUP, recording=uploaded, model=trained, report=report)
    return {
        "projects": owner.project,
        "recordings": uploaded,
        "datasets": dataset,
        "models": trained,
        "results": result,
        "jobs": jobs[1],
        "chunk": 0,
        "name": "video.mp4",
        "action": "track",
        "member": 999,
    }
