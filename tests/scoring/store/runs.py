"""Made-up runs, the same for the same arguments."""

from dataclasses import fields

import numpy as np
import pandas as pd

from fallrisk.scoring.run import SCORE_TYPES, Run

SITE = "한빛 Hospital"
FIRST = pd.Timestamp("2024-03-08 07:00", tz="America/New_York").as_unit("s")  # before summer time


def day(number):
    return (FIRST + pd.DateOffset(days=number)).as_unit("s")


def made_run(number=0, seed=0, beds=5, concepts=4, **changes):
    """The first bed has no score."""
    time, beds = day(number), np.arange(beds)
    risk = np.where(beds > 0, 1 / (3 + 7 * beds + number + seed / 11), np.nan)
    stays = [f"00{bed}" for bed in beds]
    scores = pd.DataFrame(dict.fromkeys(SCORE_TYPES, ""), index=range(len(beds))).assign(
        stay=stays,
        patient=[f"P-{bed}-private" for bed in beds],
        time=time,
        end=day(number + 1),
        ward="7병동",
        risk=risk,
        lower=risk / 3,
        upper=risk * 1.7,
        alert=pd.Series(risk > 0.05, dtype="boolean").mask(beds == 0),
        band=np.where(beds > 0, "low", ""),
        change=np.where(beds % 2, -risk / 9, np.nan),
        reasons=np.where(beds > 0, "Sedative; Gait: unsteady; 'Toileting' 100%", ""),
        caution=np.where(beds == 2, "no recent records from drugs", ""),
        no_score=np.where(beds > 0, "", "under 18"),
    )
    inputs = pd.DataFrame(
        {"stay": pd.array(stays, "str"), "tool_score": beds * 5.0, "risk_before": risk / 2}
        | {
            f"concept_{n}": pd.array(np.array(["no", "yes", None])[(beds // (n + 1)) % 3], "str")
            for n in range(concepts)
        }
    )
    parts = {
        "site": SITE,
        "time": time,
        "kind": "scheduled",
        "is_backfill": False,
        "model": '{"name": "낙상"}\r\n',
        "mapping": "[]",
        "scores": scores.astype({n: t for n, t in SCORE_TYPES.items() if t != "time"}),
        "inputs": inputs[1:].reset_index(drop=True),
        "feeds": pd.DataFrame(
            [("drugs", "thin", 3, 40.5, "3 of 40"), ("notes", "ok", 9, np.nan, "")],
            columns=["source", "status", "records", "expected", "detail"],
        ),
        "codes": pd.DataFrame(
            [("drugs", "007", True, 3), ("notes", "어지러움", False, 9 + seed)],
            columns=["source", "code", "mapped", "records"],
        ),
        "account": pd.DataFrame(
            [("events", "drugs", "kept", 2**33)], columns=["kind", "source", "fate", "rows"]
        ),
        "notes": ("One note.", "둘\nlines"),
    }
    return Run(**parts | changes)


def assert_same(found, expected):
    assert str(found.time.tz) == str(expected.time.tz)
    for field in fields(Run):
        left, right = getattr(found, field.name), getattr(expected, field.name)
        if isinstance(right, pd.DataFrame):
            pd.testing.assert_frame_equal(left, right, check_exact=True)
        else:
            assert left == right, field.name
