import pytest

from apps.recordings import rigs
from tests.apps.rows import MARKUP


@pytest.fixture
def exchange_rows(tracking_rows):
    return {"rigs": rigs.from_recording(tracking_rows["recordings"], MARKUP)}
