"""Each patient has a marker of their own in every kind of text cell. None may leave the site."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import fallrisk
from fallrisk import bn
from fallrisk.bn.learning.tally import MOST_PATIENTS
from fallrisk.cli.daily import _patients_with
from fallrisk.confidential import public_message
from fallrisk.training import metadata_of, sharing
from fallrisk.training.metadata import ModelMetadata
from fallrisk.training.selection import FEWEST_PATIENTS

MARKER = re.compile("zq[a-j]{3}", re.IGNORECASE)
PATIENTS = 150
DAY = "2015-03-10"


def marker(patient):
    """Of letters alone, so that hiding digits would not hide it."""
    return "Zq" + "".join("abcdefghij"[int(digit)] for digit in f"{patient:03}")


def write_site(folder, name, seed):
    random = np.random.default_rng(seed)
    stays, chart, falls, accepted = [], [], [], []
    for n in range(PATIENTS):
        own, fell = marker(n), n % 4 == 0
        stay = f"s-{own}"
        start = pd.Timestamp("2015-03-01 06:00") + pd.Timedelta(days=n % 10)
        ward = own if n % 15 == 0 else "1 East" if fell or n % 7 == 0 else "2 West"
        end = start + pd.Timedelta(days=3)
        stays.append((stay, f"p-{own}", start, end, ward, own, 60 + n % 30, own))
        for time in pd.date_range(start, periods=3):
            is_dizzy = random.random() < 0.2 + 0.4 * fell
            chart += [
                (stay, time, "DIZZY", "yes" if is_dizzy else "no", own),
                (stay, time, "PULSE", str(random.integers(60, 90) + 9 * fell), "Pulse"),
                (stay, time, "WEIGHT", str(random.integers(50, 90)), f"Weight of {own}"),
                (stay, time, "NOTE", f"{own} is confused", "Note"),
                (stay, time, own, own, own),
            ]
            chart += [(stay, time, "VISITOR", "", "Visitor")] * (n < 25)
        chart.append((stay, start, "DIZZY", own, own))
        accepted.append(f"chart,NOTE,{own} is confused,confusion,yes,yes,{own}\n" * (n % 3 == 0))
        if fell:
            falls.append((stay, start + pd.Timedelta(hours=30), own))

    def table(file, rows, *columns):
        pd.DataFrame(rows, columns=columns).to_csv(folder / file, index=False)
        return {"file": file, "columns": {role: role for role in columns if role.islower()}}

    folder.mkdir()
    (folder / "map.csv").write_text(
        "source,code,value,concept,state,accept,note\nchart,DIZZY,,dizziness,,yes,\n"
        + "".join(accepted)
    )
    of_stays = "stay", "patient", "admitted", "discharged", "ward", "department", "age", "Kin"
    reports = table("falls.csv", falls, "stay", "time", "injury")
    reports["injury_levels"] = {injury: "minor" for *_, injury in falls}
    settings = {
        "name": name,
        "time_zone": "UTC",
        "maps": "map.csv",
        "stays": table("stays.csv", stays, *of_stays) | {"facts": ["Kin"]},
        "events": {
            "chart": table("chart.csv", chart, "stay", "time", "code", "value", "label")
            | {"unmapped": "learn"}
        },
        "falls": {
            "complete": {"from": "2015-01-01", "until": "2015-12-31"},
            "reports": {"falls": reports},
        },
    }
    (folder / "site.yaml").write_text(yaml.safe_dump(settings))
    return folder


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    sites = [write_site(folder / name, name, seed) for seed, name in enumerate("AB")]
    for site in sites:
        bn.save(fallrisk.train(site), site / "site.model")
    return sites


def markers_in(*paths):
    files = [file for path in map(Path, paths) for file in (path, *path.rglob("*"))]
    public = [file for file in files if file.is_file() and "private-work" not in file.parts]
    assert public
    found = {file.name: MARKER.findall(_words(file)) for file in public}
    return {name: markers[:3] for name, markers in found.items() if markers}


def _words(file):
    """Less what is packed as base64, in which any five letters may occur."""
    return re.sub(r"[A-Za-z0-9+/]{100,}", "", file.read_text(encoding="utf-8", errors="replace"))


def test_a_shared_or_pooled_model_holds_none(run, sites):
    models = [site / "site.model" for site in sites]
    assert markers_in(models[0])
    for model, name in zip(models, ("a.model", "b.model"), strict=True):
        assert run("share", model, "-o", name)[0] == 0
    assert run("pool", "a.model", "b.model", "-o", "shared.model")[0] == 0
    assert run("pool", *models, "-o", "unshared.model")[0] == 0
    assert not markers_in(".")
    assert "Pulse" in metadata_of(bn.load("shared.model")).measurements.values()


def test_a_label_that_one_patient_gave_to_a_priors_code_stays_at_home(run, sites):
    site = shutil.copytree(sites[1], Path("site"))
    chart = pd.read_csv(site / "chart.csv", dtype="str")
    is_ours = (chart["code"] == "WEIGHT") & (chart["stay"] == f"s-{marker(1)}")
    chart[is_ours | (chart["code"] != "WEIGHT")].to_csv(site / "chart.csv", index=False)
    model = fallrisk.train(site, prior=sites[0] / "site.model")
    assert f"Weight of {marker(1)}" in metadata_of(model).measurements.values()
    bn.save(fallrisk.share(model), "shared.model")
    bn.save(fallrisk.pool([model]), "pooled.model")
    assert not markers_in("shared.model", "pooled.model")


def test_a_field_that_is_added_to_the_metadata_stays_at_home(sites, monkeypatch):
    class Later(ModelMetadata):
        remark: str = ""

    monkeypatch.setattr(sharing, "ModelMetadata", Later)
    monkeypatch.setattr(sharing, "metadata_of", lambda model: Later.model_validate(model.about))
    model = bn.load(sites[0] / "site.model")
    planted = {"remark": marker(1), "checks": [marker(2)], "notes": [marker(3)]}
    model = replace(model, about=model.about | planted, fit=replace(model.fit, notes=(marker(4),)))
    for sent in fallrisk.share(model), fallrisk.pool([model]):
        assert not MARKER.search(json.dumps([sent.about, sent.notes]))


def test_no_minimum_is_offered_that_a_models_codes_and_wards_may_not_meet(run, sites):
    assert FEWEST_PATIENTS >= MOST_PATIENTS
    code, _, error = run("share", sites[0] / "site.model", "--min-patients", 30, "-o", "a.model")
    assert (code, "from 2 to 11" in error, Path("a.model").exists()) == (1, True, False)


def test_a_bad_name_is_refused_before_the_model_is_even_read(run):
    for command in "share", "pool":
        assert "a model's name ends in" in run(command, "absent.model", "-o", "out.csv")[2]


def test_the_states_of_a_plain_model_are_named_only_if_enough_patients_have_them(run):
    cases = pd.DataFrame({"patient": np.arange(600) // 6, "y": ["no", "no", "yes"] * 200})
    cases["ward"] = [marker(n) if n < 3 else "East" if n % 2 else "West" for n in cases["patient"]]
    arcs = pd.DataFrame({"parent": ["ward"], "child": ["y"]})
    bn.save(bn.fit(arcs, cases, outcome="y=yes", group="patient"), "own.model")
    assert "to be named: ward" in run("share", "own.model", "-o", "shared.model")[2]
    run("share", "own.model", "-o", "shared.bif")
    run("pool", "own.model", "-o", "pooled.model")
    assert not markers_in("shared.model", "shared.bif", "pooled.model")
    assert bn.load("shared.model").states["ward"][:3] == ("East", "West", "(withheld 2)")


def shifted(site, file, column):
    """As if a column of names had slipped into this one."""
    table = pd.read_csv(site / file, dtype="str")
    table.assign(**{column: table["stay"]}).to_csv(site / file, index=False)


def on_no_ward(site):
    with (site / "site.yaml").open("a") as file:
        file.write("cohort: {wards: [North]}\n")


def in_a_database_that_quotes_a_cell(site):
    with closing(sqlite3.connect(site / "records.db")) as database:
        pd.read_csv(site / "stays.csv").to_sql("stays", database)
        query = "SELECT * FROM stays WHERE json_extract('{}', patient) IS NULL"
        database.execute(f"CREATE VIEW failing AS {query}")  # a new `query` would be refused
    settings = yaml.safe_load((site / "site.yaml").read_text()) | {"database": "records.db"}
    del settings["stays"]["file"]
    settings["stays"]["table"] = "failing"
    (site / "site.yaml").write_text(yaml.safe_dump(settings))


FAILURES = {
    "time": lambda site: shifted(site, "stays.csv", "admitted"),
    "number": lambda site: shifted(site, "stays.csv", "age"),
    "wards": on_no_ward,
    "database": in_a_database_that_quotes_a_cell,
}


@pytest.mark.parametrize("spoil", FAILURES.values(), ids=FAILURES)
def test_the_log_of_a_failed_run_holds_none(run, sites, spoil):
    spoil(site := shutil.copytree(sites[0], Path("site")))
    score = "score", site, site / "site.model", "--at", DAY, "--no-store", "-o", "s.csv", "--log"
    code, _, error = run(*score, "job.log")
    assert (code, bool(MARKER.search(error))) == (1, True)  # whoever runs it is told in full
    assert '"error": "site/' in Path("job.log").read_text()
    assert not markers_in("job.log")
    code, _, error = run(*score, "-")
    assert (code, MARKER.search(error)) == (1, None)


def test_the_log_and_notes_of_a_run_that_skips_records_hold_none(run, sites):
    site = shutil.copytree(sites[0], Path("site"))
    own = marker(9).encode()
    with (site / "chart.csv").open("ab") as file:
        file.write(b's-%s,%s,DIZZY,yes,\ns-%s,"%s\n%s\xb0\n' % ((own,) * 5))
    (site / "falls.csv").write_bytes(own + b"," + own + b"\n")
    code, shown, error = run("score", site, site / "site.model", "--at", DAY, "--log", "-")
    assert (code, MARKER.search(shown + error)) == (3, None)


def test_results_and_reports_hold_none(run, sites):
    failing = shutil.copytree(sites[0], Path("failing"))
    shifted(failing, "stays.csv", "admitted")
    settings = failing / "site.yaml"
    settings.write_text(settings.read_text().replace("name: A", "name: C"))
    options = "--quick", "--folds", 2, "--resamples", 100
    assert run("validate", *sites, failing, *options, "-o", "both")[0] == 3
    assert run("report", "both/results.json", "-o", "again")[0] == 0
    assert run("evaluate", sites[0], *options, "--min-patients", 30, "-o", "strict")[0] == 0
    assert run("profile", "wards", sites[0], "-o", "cards")[0] == 0
    assert not markers_in("both", "again", "strict", "cards")
    assert "Visitor" in Path("both/results.json").read_text()
    assert "visitor" not in Path("strict/results.json").read_text().lower()


def test_only_a_real_file_is_taken_for_the_place_of_a_failure():
    assert public_message(fallrisk.InputError(f"{__file__}, row 2: Kim")).startswith(
        f"{__file__}, row 2: the input"
    )
    for error in fallrisk.InputError("Kim, row 2: no"), KeyError("Kim"), OSError("Kim"):
        assert "Kim" not in public_message(error)


def test_the_page_of_a_shared_model_does_without_withheld_weights(sites, tmp_path):
    shared = fallrisk.share(sites[0] / "site.model", MOST_PATIENTS)
    assert {name for name, own in shared.inputs.items() if own.measurement} - {
        *shared.outcome.parents
    }
    fallrisk.write_model_page(shared, tmp_path / "model.html")
    assert not markers_in(tmp_path / "model.html")


def test_many_scores_of_one_patient_do_not_make_a_caution_public():
    caution = "few records on one ward"
    table = pd.DataFrame({"patient": "p", "caution": [f"other; {caution}"] * 9})
    assert _patients_with(caution, fallrisk.Scores(table)) == 1
