import json
from dataclasses import replace

import pytest

import fallrisk
from benchmarks.fuzz import KINDS, MORNING, SITE, fuzz, write_samples


def test_a_damaged_file_works_or_is_refused(tmp_path):
    tried = fuzz(tmp_path, inputs=6)
    assert set(tried["kind"]) == set(KINDS)
    assert set(tried["outcome"]) == {"read", "refused"}


def test_a_model_with_half_a_map_line_is_refused():
    model = fallrisk.bn.load(SITE / "site.model")
    with pytest.raises(fallrisk.InputError, match="not a site's model"):
        fallrisk.score(SITE, replace(model, about=model.about | {"map": [["drugs"]]}), MORNING)


def test_a_model_whose_tool_the_site_no_longer_has_still_scores():
    model = fallrisk.bn.load(SITE / "site.model")
    scores = fallrisk.score(SITE, replace(model, about=model.about | {"tool": "gone"}), MORNING)
    assert scores["risk"].equals(fallrisk.score(SITE, model, MORNING)["risk"])


def test_a_model_with_a_negative_share_is_refused(tmp_path):
    content = json.loads((SITE / "site.model").read_bytes())
    content["fit"]["complete"]["gait"] = -1
    (path := tmp_path / "a.model").write_text(json.dumps(content))
    with pytest.raises(fallrisk.InputError, match=r"fit: .*from 0 up"):
        fallrisk.bn.load(path)


def test_a_fhir_resource_with_a_blank_status_is_counted_as_such(tmp_path):
    write_samples(samples := tmp_path / "samples")
    path = samples / "fhir/Procedure.ndjson"
    sound = path.read_text()
    path.write_text(sound + "\n" + sound.replace('"completed"', '" "'))
    assert "its standing is: blank" in set(fallrisk.windows(path.parent).account["fate"])
