import pandas as pd
import pytest

from fallrisk import InputError, bn

ARCS = pd.DataFrame({"parent": ["a"], "child": ["b"]})


def test_cases_look_like_any_table_and_still_know_their_file(tmp_path):
    (path := tmp_path / "c.csv").write_text("a;b;w;z\nx;y;1.200;1,5\ny;x;2.370;2,5\n")
    cases = bn.read_cases(path, ARCS)
    assert cases.to_csv().startswith(",a,b")
    with pytest.raises(InputError, match=r"c\.csv.*thousands or a decimal"):
        bn.fit(ARCS, cases.reset_index(drop=True), weight="w")
