from datetime import date, datetime, timedelta
from functools import partial

import pandas as pd
from hypothesis import example, given, settings, strategies as st

from tests.etl.standards import exports
from tests.etl.standards.exports import Record, Stay

SAID = [
    *(("LOINC", "59460-6", total) for total in ("0", "30", "85")),
    *(("LOINC", "59458-0", gait) for gait in ("LA13033-8", "LA13035-3")),
    *(("LOINC", "59454-9", fell) for fell in ("LA32-8", "LA33-6")),
    *(("SNOMED", "404640003", dizzy) for dizzy in ("", "yes", "no")),
    *(("ATC", drug, "") for drug in ("N05BA06", "N05AN01", "N02AA01", "C03CA01")),
    *(("local", "WC", ""), ("local", "PAIN", "7"), ("local", "FELL", "")),
]
START, HOUR = datetime(2015, 3, 1, 1), timedelta(hours=1)
FORMS = {
    "OMOP 5.3, CSV": partial(exports.through_omop, version="5.3", form="csv"),
    "OMOP 5.3, SQLite": partial(exports.through_omop, version="5.3", form="sqlite"),
    "OMOP 5.4, Parquet": partial(exports.through_omop, version="5.4", form="parquet"),
    "OMOP 5.4, SQLite": partial(exports.through_omop, version="5.4", form="sqlite"),
    "FHIR": exports.through_fhir,
    "MEDS": exports.through_meds,
}


def stay_of(number, patient, admitted, hours, moves, said, is_open=False):
    """Times are whole hours, so that many meet a prediction time or midnight."""
    # Every source needs a row, and a column of midnights alone would be read as dates.
    said = [*said, (0.5, SAID[-1]), (0.5, SAID[10])]
    return Stay(
        number,
        patient,
        date(1930 + 13 * patient, 3, 1 + patient),
        ("female", "male")[patient % 2],
        admitted,
        None if is_open else admitted + hours * HOUR + HOUR / 4,
        sorted({admitted + at % hours * HOUR + HOUR / 2: ward for at, ward in moves}.items()),
        [Record(*what, admitted + at % hours * HOUR) for at, what in said],
    )


@st.composite
def hospitals(draw):
    stays, at = [], st.integers(0, 200)
    for patient in range(1, draw(st.integers(2, 4))):
        admitted = START + draw(st.integers(0, 20)) * HOUR
        for is_open in (False, draw(st.booleans())):
            hours = draw(st.integers(30, 90))
            moves = draw(st.lists(st.tuples(at, st.sampled_from("ABC")), min_size=1, max_size=3))
            said = draw(st.lists(st.tuples(at, st.sampled_from(SAID)), min_size=8, max_size=20))
            stays.append(stay_of(len(stays) + 1, patient, admitted, hours, moves, said, is_open))
            admitted += timedelta(days=5)
    return stays


EVERYTHING = [
    stay_of(1, 1, START, 430, [(0, "A"), (40, "B")], [(25 * n, s) for n, s in enumerate(SAID)])
]


def comparable(table):
    """MEDS has no id for a stay."""
    table = table.drop(columns="stay").astype("str")
    return table.sort_values(["patient", "time"], ignore_index=True)


@settings(max_examples=2)
@given(stays=hospitals())
@example(stays=EVERYTHING)
def test_the_same_records_give_the_same_windows(tmp_path_factory, stays):
    expected = comparable(exports.through_csv(tmp_path_factory.mktemp("csv"), stays))
    for name, through in FORMS.items():
        found = comparable(through(tmp_path_factory.mktemp("export"), stays))
        exports.assert_same_windows(found, expected, name)


def test_the_windows_compared_are_not_trivially_alike(tmp_path):
    states = exports.through_csv(tmp_path, EVERYTHING).nunique()
    assert states[["morse", "gait", "dizziness", "opioid", "fall", "ward"]].min() > 1


def test_omop_on_a_server_gives_the_windows_of_its_files(postgres, tmp_path):
    expected = exports.through_omop(tmp_path, EVERYTHING, "5.4", "parquet")
    with postgres.begin() as writing:
        writing.exec_driver_sql("CREATE SCHEMA cdm")
        for name, table in exports.omop_tables(EVERYTHING, "5.4").items():
            table.to_sql(name, writing, schema="cdm", index=False)
    export = {"standard": "omop", "schema": "cdm", "midnights": "times"}
    views = {"view": "observation"}, {"view": "drug_exposure"}
    pd.testing.assert_frame_equal(
        exports.windows(tmp_path, export, *views, database="${DB}"), expected
    )
