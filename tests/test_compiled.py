import numba

from fallrisk.compiled import compiled


def test_code_compiles_where_no_folder_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert compiled(lambda number: number + 1)(1) == 2
