import pytest


@pytest.fixture
def graph_rows(tracking_rows):
    return {}
