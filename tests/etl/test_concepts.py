"""Bedside tools, starter maps, and a site's own concepts."""

import pytest

from fallrisk.concept_maps.graph import guideline_graph
from fallrisk.errors import InputError
from fallrisk.etl import load_site

# Points for each item in order, their sum worked by hand, and its band.
TOOLS = [
    ("hendrich", [0, 2, 0, 1, 0, 0, 0, 1], 4, "medium"),
    ("stratify", [1, 0, 0, 1, 0], 2, "high"),
    ("morse", [0, 15, 0, 0, 10, 0], 25, "medium"),
]


@pytest.mark.parametrize(("tool", "points", "total", "band"), TOOLS)
def test_a_tool_as_items_or_as_a_total(build, tool, points, total, band):
    items = list(guideline_graph().concepts[tool].scale.items)
    lines = [f"notes,TOTAL,{tool}\n", *(f"notes,{item},{tool}.{item}\n" for item in items)]
    rows = [f"s1,{item},{n},2015-03-01 06:30\n" for item, n in zip(items, points, strict=True)]

    def scored(rows):
        notes = "stay,code,value,time\n" + "".join(rows)
        return build(notes=notes, map="source,code,concept\n" + "".join(lines))

    for built in (scored(rows), scored([f"s1,TOTAL,{total},2015-03-01 06:30\n"])):
        assert (built.windows.tool, built[tool]) == (tool, f"{band} - - -")
        assert list(built.table["tool_score"]) == 4 * [total]
    lacking_one = scored(rows[1:])
    assert lacking_one[tool] == lacking_one["tool_score"] == "- - - -"
    assert f"No window has a total for {tool}" in lacking_one.notes


def test_the_tool_is_named_when_there_are_two(build):
    files = {
        "notes": "stay,code,value,time\ns1,M,50,2015-03-01 06:30\ns1,S,1,2015-03-01 06:30\n",
        "map": "source,code,concept\nnotes,M,morse\nnotes,S,stratify\nnotes,H,hendrich\n",
    }
    with pytest.raises(InputError, match=r"the records hold stratify, morse\. Set `tool`"):
        build(**files)
    assert build({"tool": "stratify"}, **files).table["tool_score"][0] == 1
    assert "No window has a total for hendrich" in build({"tool": "hendrich"}, **files).notes


def test_a_source_in_a_standard_system_needs_no_map(build):
    built = build(
        {"maps": None, "events": {"drugs": {"system": "ATC"}}},
        drugs="stay,code,time\ns1,N05BA06,2015-03-01 06:30\ns1,N02BE01,2015-03-02 06:30\n",
    )
    assert (built["benzodiazepine"], built["opioid"]) == ("yes no - -", "no no - -")


OWN = {
    "label": "Low sodium",
    "group": "assessment",
    "definition": "The lowest level in two days.",
    "states": ["normal", "low"],
    "time": {"rule": "worst", "holds": "2d"},
    "prior": {"shares": [0.9, 0.1], "odds_ratios": [2]},
}


def test_a_sites_own_concepts_and_arcs(build):
    built = build(
        {
            "concepts": {"sodium": OWN, "dizziness": {"time": {"holds": "3d"}}},
            "arcs": [{"parent": "sodium", "child": "fall", "reason": "Assumed."}],
        },
        notes="stay,code,value,time\ns1,NA,120,2015-03-01 06:30\ns1,DIZZY,,2015-03-01 06:30\n",
        map="source,code,value,concept,state\nnotes,NA,<130,sodium,low\nnotes,DIZZY,,dizziness,\n",
    )
    assert (built["sodium"], built["dizziness"]) == ("low low - -", "yes yes yes -")
    assert built.windows.site.graph.parents("fall") == [
        *guideline_graph().parents("fall"),
        "sodium",
    ]


def arc(parent, child):
    return {"arcs": [{"parent": parent, "child": child, "reason": "Assumed."}]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (arc("fall", "gait"), "the fall comes last"),
        (arc("gait", "gait"), "cycle: gait"),
        (arc("gate", "fall"), "Did you mean 'gait'"),
        ({"concepts": {"ward": OWN}}, "'ward' is taken"),
        ({"concepts": {"mors": {"cuts": [1, 2]}}}, "concepts.mors.label: this setting is needed"),
        ({"concepts": {"morse": {"cuts": [45, 25]}}}, "2 rising numbers"),
        ({"concepts": {"age": {"cuts": []}}}, "needs `cuts`"),
        ({"concepts": {"fall": {"states": ["yes", "no"]}}}, r"states \[no, yes\] only"),
    ],
)
def test_mistakes_in_the_graph(site_file, settings, message):
    with pytest.raises(InputError, match=rf"site\.yaml, line \d+: .*{message}"):
        load_site(site_file(settings))
