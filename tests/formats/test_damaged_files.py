from dataclasses import replace

import pytest

import fallrisk
from benchmarks.fuzz import KINDS, MORNING, SITE, fuzz


def test_a_damaged_file_works_or_is_refused(tmp_path):
    tried = fuzz(tmp_path, inputs=6)
    assert set(tried["kind"]) == set(KINDS)
    assert set(tried["outcome"]) == {"read", "refused"}


def test_a_model_with_half_a_map_line_is_refused():
    model = fallrisk.bn.load(SITE / "site.model")
    with pytest.raises(fallrisk.InputError, match="not a site's model"):
        fallrisk.score(SITE, replace(model, about=model.about | {"map": [["drugs"]]}), MORNING)
