import pytest

from fallrisk.scoring.store import Store


@pytest.fixture
def store(any_database, tmp_path):
    return Store("${DB}", tmp_path)
