"""Files that the first release wrote or read. They are never made again to suit a change."""

import json
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest

import fallrisk
from fallrisk import bn

FOLDER = Path(__file__).parent / "version-1"
# What the model gave when it was saved.
RISKS = {
    "s4": 0.040326891,
    "s7": 0.036773642,
    "s8": 0.072663272,
    "s9": 0.040885458,
    "s10": 0.040263508,
    "s11": 0.037090042,
}


def assert_holds(whole, part):
    """A later format may add to a file, and lose nothing of it."""
    if isinstance(part, dict):
        for key in part.keys() - {"version"}:
            assert_holds(whole[key], part[key])
    elif isinstance(part, list) and isinstance(whole, str):  # a packed lower triangle
        lower = np.array(part)[np.tri(len(part), dtype=bool)]
        assert np.frombuffer(b64decode(whole), "<f8") == pytest.approx(lower, rel=1e-12)
    elif isinstance(part, list):
        for pair in zip(whole, part, strict=True):
            assert_holds(*pair)
    else:
        assert whole == (pytest.approx(part, rel=1e-12) if isinstance(part, float) else part)


def test_the_model_opens_whole(tmp_path):
    paths = tmp_path / "again.model", FOLDER / "site.model"
    bn.save(bn.load(paths[1]), paths[0])
    assert_holds(*(json.loads(path.read_bytes()) for path in paths))


def test_the_model_still_gives_its_risks():
    scores = fallrisk.score(FOLDER, FOLDER / "site.model", "2015-03-10 07:05").set_index("stay")
    assert scores["risk"].to_dict() == pytest.approx(RISKS, rel=1e-6)
    assert scores["due"][scores["alert"]].to_dict() == {"s8": "Bed or chair alarm"}


def test_the_site_file_and_its_map_give_the_windows_that_the_model_was_trained_on():
    windows, trained = fallrisk.windows(FOLDER), bn.load(FOLDER / "site.model").about
    assert len(windows.table) == trained["windows"]
    assert windows.table["falls"].sum() == 3
    assert set(windows.table["low_sodium"].dropna()) == {"no", "yes"}
    assert sorted(list(line.written) for line in windows.site.map.site_lines) == trained["map"]
    assert windows.unmapped.empty
