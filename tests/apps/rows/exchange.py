import pytest


@pytest.fixture
def exchange_rows(tracking_rows):
    return {}
