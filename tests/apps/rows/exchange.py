import shutil

import pytest

from apps.exchange.models import Export
from apps.jobs import lifecycle
from apps.recordings import rigs
from surgvision.options import Options
from tests.apps.rows import MARKUP


@pytest.fixture
def exchange_rows(tracking_rows, model):
    shutil.copytree(model, tracking_rows["models"].folder, dirs_exist_ok=True)
    job = lifecycle.launch("export", MARKUP, [tracking_rows["results"]], Options(), None)
    lifecycle.cancel(job)
    export = Export.publish(job, MARKUP, size=0)
    export.folder.mkdir(parents=True)
    export.path.touch()
    return {"rigs": rigs.from_recording(tracking_rows["recordings"], MARKUP), "exports": export}
