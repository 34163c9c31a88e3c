import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from fallrisk.errors import InputError
from fallrisk.etl import load_site
from fallrisk.etl.site.schema import site_schema

ROOT = Path(__file__).parents[2]
SITES = [*ROOT.glob("examples/*/site.yaml"), *ROOT.glob("fallrisk/synthetic/data/*/site.yaml")]
START = """\
name: 7
time_zone: UTC
stays: {file: s.csv, columns: {stay: a, patient: b, admitted: c, discharged: d}}
"""
EVENTS = "events: {e: {file: e.csv, columns: {stay: a, code: 12, time: t}, %s}}"
VALIDATOR = Draft202012Validator(site_schema())


def fits(text, loader=yaml.SafeLoader):
    return VALIDATOR.is_valid(json.loads(json.dumps(yaml.load(text, loader), default=str)))


def mistakes(tmp_path, text):
    (tmp_path / "site.yaml").write_text(text, encoding="utf-8")
    try:
        load_site(tmp_path)
    except InputError as error:
        return [line.partition("site.yaml, ")[2] for line in str(error).splitlines()]
    return []


@pytest.mark.parametrize("loader", [yaml.SafeLoader, yaml.BaseLoader])
def test_the_shipped_site_files_fit(loader):
    Draft202012Validator.check_schema(site_schema())
    assert len(SITES) >= 4
    assert [site for site in SITES if not fits(site.read_text("utf-8"), loader)] == []


@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        ("format: 1", True),
        ("schedule: {scoring_hour: 07:00, stride: 8h, length: 1.5 D}", True),
        ("schedule: {scoring_hour: 7:30}", True),
        ("cohort: {min_age: '16', wards: 7, exclude_departments: [a, 1]}", True),
        ("period: {from: 2015-01-01, until: '2015-02-01'}", True),
        (EVENTS % "other_stays: yes, keep: {k: no}, code_width: '5', covers: {silence: any}", True),
        ("concepts: {morse: {scale: {high_risk_from: 50}}, opioid: {time: {absent: no}}}", True),
        ("shedule: {stride: 8h}", False),
        ("schedule: {stride: 8}", False),
        ("schedule: {scoring_hour: 7am}", False),
        ("dates: dayfirst", False),
        ("period:", False),
        (EVENTS % "cover: {stays: all}", False),
        (EVENTS % "other_stays: maybe", False),
        ("concepts: {morse: {scale: {high_risk: 50}}}", False),
    ],
)
def test_the_schema_and_the_reader_agree(tmp_path, text, is_right):
    assert fits(START + text) == is_right
    assert (mistakes(tmp_path, START + text) == []) == is_right


def test_independent_mistakes_come_together_in_order(tmp_path):
    expected = {
        "name: x": None,
        "time_zone: Asia/Soul": "Did you mean 'Asia/Seoul'?",
        "dates: dayfirst": "Did you mean 'day-first'?",
        "encoding:": "has no value",
        "name: y": "set twice",
        "stays:": None,
        "  file: s.csv": None,
        "  columns: {stay: a, patient: b, admited: c, discharged: d}": "mean 'admitted'?",
        EVENTS % "covers: {silence: anny}": "Did you mean 'any'?",
        "transfers: {fil: t.csv, columns: {stay: a, time: b, ward: c}}": "Did you mean 'file'?",
        "tool: mors": "Did you mean 'morse'?",
        "leave_out: gate": "Did you mean 'gait'?",
        "arcs: [{parent: gait, child: fal, reason: x}]": "Did you mean 'fall'?",
        "concepts:": None,
        "  morse: {scale: {high_risk_form: 50}}": "Did you mean 'high_risk_from'?",
        "  opiod: {time: {absent: missing}}": "Did you mean 'opioid'?",
        "# Which maps?": None,
        "maps: TODO": "replace TODO. Which maps?",
    }
    wanted = [(n, hint) for n, hint in enumerate(expected.values(), 1) if hint]
    for (line, hint), found in zip(wanted, mistakes(tmp_path, "\n".join(expected)), strict=True):
        assert f" {line}: " in found
        assert hint in found


def test_a_quoted_todo_is_a_value(tmp_path):
    assert mistakes(tmp_path, START + EVENTS % "keep: {status: 'TODO'}") == []


@pytest.mark.parametrize("text", ["concepts: 5", "concepts: [[a]]", "arcs: x", "tool: [a]"])
def test_a_setting_of_the_wrong_shape_is_one_mistake(tmp_path, text):
    (found,) = mistakes(tmp_path, START + text)
    assert found.startswith("line 4: ")
