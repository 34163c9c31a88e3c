"""Wards that chart a finding only when it is abnormal, so that a blank there means normal.

Left as unknown, their fit patients would count as average ones, and the ward would look good.
"""

import pandas as pd

from fallrisk.concept_maps import ConceptGraph
from fallrisk.errors import listing

# These limits are assumptions. The second is against the ward that finds the most normal.
_FEWEST_STAYS = 20
_SELDOM_NORMAL = 0.1
_OFTEN_BLANK = 0.25


def with_blanks_as_normal(
    states: pd.DataFrame, spans: pd.DataFrame, graph: ConceptGraph
) -> tuple[pd.DataFrame, list[str]]:
    """The states of these spans, filled in on such wards, and a note for each concept."""
    # After a transfer, the states tell of the last ward's habits too.
    is_first_ward = spans["ward"] == spans.groupby("stay")["ward"].transform("first")
    filled, notes = {}, []
    for name, concept in graph.concepts.items():
        if name not in states or concept.group != "assessment" or concept.cuts:
            continue
        state = states[name].cat.codes
        seen = spans.assign(
            stay=spans["stay"].where(state >= 0), blank=state < 0, normal=state == 0
        )
        by_ward = seen[is_first_ward].groupby("ward")
        date_format = by_ward.agg({"stay": "nunique", "blank": "mean", "normal": "mean"})
        date_format = date_format[date_format["stay"] >= _FEWEST_STAYS]
        normal = date_format["normal"] / (1 - date_format["blank"])
        one_sided = (normal < _SELDOM_NORMAL * normal.max()) & (date_format["blank"] > _OFTEN_BLANK)
        if len(wards := date_format.index[one_sided]):
            blank = (state < 0) & spans["ward"].isin(wards)
            filled[name] = states[name].mask(blank, concept.states[0])
            notes.append(
                f"{concept.label} is charted almost only when abnormal on {listing(wards)}, so a "
                "blank there is read as normal."
            )
    return states.assign(**filled), notes
