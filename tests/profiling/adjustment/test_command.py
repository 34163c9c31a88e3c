from pathlib import Path

import pandas as pd
import pytest

COMMAND = ("profile", "adjusted", "--unit", "hospital", "-o", "out")


def test_writes_tables_and_a_page_in_which_names_stay_text(run, patients):
    for name, seed in {"now.csv": None, "later.csv": 1}.items():
        table = patients([1.5, *[0] * 11], seed=seed)
        table["hospital"] = table["hospital"].map(lambda h: f"{h:03}" if h else "=<b>St Anne")
        table.to_csv(name, index=False)
    code, output, _ = run(*COMMAND, "now.csv", "--formula", "died ~ age", "--later", "later.csv")
    assert code == 0
    assert "same patients: =<b>St Anne (1 of 12)" in output
    coefficients = pd.read_csv("out/coefficients.csv").set_index("term")
    assert coefficients.loc["age", "estimate"] == pytest.approx(1 / 12, abs=0.015)
    assert pd.read_csv("out/units.csv", dtype=str)["unit"][:2].tolist() == ["'=<b>St Anne", "001"]
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<b>St Anne" not in page
    assert "Predicting the later period" in page

    _, _, notes = run(*COMMAND, "now.csv", "--formula", "I(1 - died) ~ age", "--higher-is-better")
    assert "from another run" in notes
    rows = Path("out/report.html").read_text(encoding="utf-8").split("<tr>")
    assert ">worse<" in next(row for row in rows[1:] if "St Anne" in row)


def test_a_faulty_cell_is_placed_and_nothing_is_written(run):
    Path("t.csv").write_text("hospital,died,age\nA,0,70\nA,1,7O\nB,1,80\nB,0,81\n")
    code, _, errors = run(*COMMAND, "t.csv", "--formula", "died ~ age")
    assert code == 1
    assert "t.csv, row 3: '7O' in column 'age' is not a number" in errors
    assert not Path("out").exists()
