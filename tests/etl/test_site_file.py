import re
from pathlib import Path

import pytest
import yaml

from fallrisk.concept_maps.graph import guideline_graph
from fallrisk.concept_maps.lines import read_lines
from fallrisk.errors import InputError
from fallrisk.etl import load_site

DOCS = Path(__file__).parents[2] / "docs"


def notes(**settings):
    return {"events": {"notes": settings}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"timezone": "UTC"}, r"line \d+: timezone: there is no such setting"),
        ({"name": None}, "name: this setting is needed"),
        ({"time_zone": "KST"}, "time_zone: name a time zone"),
        ({"time_zone": "Asia"}, "time_zone: name a time zone"),
        ({"format": "2"}, "format: "),
        ({"encoding": "korean-windows"}, "encoding: name an encoding"),
        ({"schedule": {"scoring_hour": "7am"}}, "scoring_hour: write a local time"),
        ({"schedule": {"scoring_hour": "25:00"}}, "scoring_hour: hour must be"),
        ({"schedule": {"stride": "7h"}}, "divide 24h"),
        ({"schedule": {"stride": "0h"}}, "at least 1h"),
        ({"schedule": {"stride": "8"}}, "stride: write a length of time"),
        ({"schedule": {"length": "12h"}}, "at least the stride"),
        ({"period": {"from": "20150301"}}, "period.from: write a date"),
        ({"period": {"from": "2015-03-02", "until": "2015-03-01"}}, "`until` is before `from`"),
        ({"falls": {"complete": {"until": None}}}, "falls.complete: give either `until`"),
        ({"stays": {"table": "stays"}}, "stays: give one of"),
        ({"stays": {"file": None, "table": "stays"}}, "no `database` is set"),
        ({"stays": {"file": "absent.csv"}}, r"absent\.csv: there is no such file"),
        ({"stays": {"file": "~absent.csv"}}, r"~absent\.csv: there is no such file"),
        ({"stays": {"file": "stays**.csv"}}, "stays.file: write one"),
        ({"stays": {"file": "absent/*.csv"}}, "no file matches"),
        ({"stays": {"columns": {"patient": "patent"}}}, "no column 'patent'.*mean 'patient'"),
        (notes(columns={"time": None}), "give `columns.time`, or `known_at"),
        (notes(columns={"id": "code"}), "ordered by `columns.recorded`"),
        (notes(columns={"stop_recorded": "time"}), "needs `columns.stop`"),
        ({"tool": "mors"}, "Did you mean 'morse'"),
        ({"tool": "morse"}, "no code is mapped to 'morse'"),
        ({"leave_out": "fall"}, "leave_out: not 'fall'"),
        ({"cohort": {"wards": "7A"}}, "cohort.wards names no ward"),
        ({"cohort": {"exclude_departments": "PED"}}, "the records have no departments"),
    ],
)
def test_mistakes_are_named(build, settings, message):
    with pytest.raises(InputError, match=message):
        build(settings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("note,,X,dizziness", "no source 'note'. Did you mean 'notes'"),
        ("notes,Local,X,dizziness", "does not give 'notes' the system 'Local'"),
    ],
)
def test_a_map_line_that_could_never_apply_is_refused(site_file, line, message):
    with pytest.raises(InputError, match=rf"map\.csv, row 2: .*{message}"):
        load_site(site_file(map=f"source,system,code,concept\n{line}\n"))


def test_names_that_match_nothing_are_noted(build):
    built = build(
        {"cohort": {"wards": ["7a", "7 B"], "exclude_departments": "Peds"}},
        transfers="stay,time,ward,department\ns1,2015-03-01 06:00,7A,Paediatrics\n",
    )
    assert "cohort.wards: no patient was on 7 B." in built.notes
    assert "no patient was in Peds." in built.notes


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_examples_in_the_docs_load(tmp_path):
    (tmp_path / "site.yaml").write_text("".join(blocks("site-file.md", "yaml")))
    (tmp_path / "map.csv").write_text("source,code,concept\ndrugs,X,night_wandering\n")
    site = load_site(tmp_path)
    assert site.graph.concepts["morse"].scale.high_risk_from == 50
    assert list(site.settings.events) == list(yaml.safe_load(site.path.read_text())["events"])

    (tmp_path / "map.csv").write_text(blocks("maps.md", "csv")[0])
    assert len(read_lines(tmp_path / "map.csv", guideline_graph())) == 10
