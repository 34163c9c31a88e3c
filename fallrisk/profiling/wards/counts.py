"""Each ward's quarters: patient-days, falls, and the falls that its case mix would lead to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from fallrisk.clocks import DAY, NEVER
from fallrisk.concept_maps import FALL, ConceptGraph
from fallrisk.errors import InputError
from fallrisk.etl.records import SiteRecords
from fallrisk.notices import Notice
from fallrisk.privacy import RARE_WARDS, is_small_count
from fallrisk.profiling.notices import WardNote
from fallrisk.profiling.wards.case_mix import case_mix, common_graph, phases, with_blanks_as_normal
from fallrisk.profiling.wards.expected import FOLDS, expected_falls
from fallrisk.profiling.wards.spans import spans_of
from fallrisk.progress import announce

_LONG_OPEN_DAYS = 90
_CHARTING_GAP = 0.1


@dataclass(frozen=True)
class SiteSpans:
    """All that the cards need of a site, so that its records can be let go."""

    name: str
    graph: ConceptGraph
    spans: pd.DataFrame
    states: pd.DataFrame
    account: pd.DataFrame
    notices: list[Notice]


@dataclass(frozen=True)
class WardCounts:
    # A row for each site, ward and quarter. docs/ward-cards.md lists the columns.
    table: pd.DataFrame
    # site, fate, days, falls.
    account: pd.DataFrame
    notes: list[str]


def site_spans(records: SiteRecords) -> SiteSpans:
    announce("Counting patient-days")
    site, stays = records.site, records.stays
    spans, account, quarters = spans_of(records)
    stay = spans["stay"].to_numpy()
    spans = spans.assign(phase=phases(records, spans), patient=stays.patient.codes[stay])
    spans["share_of_quarter"] = quarters.to_numpy()[spans["quarter"].cat.codes]
    parts = [f"{int(100 * share)}% of {name}" for name, share in quarters[quarters < 1].items()]
    notes = [WardNote.PART_QUARTERS(site.name, parts=" and ".join(parts))] if parts else []
    if not site.settings.transfers:
        notes.append(WardNote.NO_TRANSFERS(site.name))
    overdue = spans["start"] >= stays.admitted[stay] + _LONG_OPEN_DAYS * DAY
    if days := spans.loc[overdue & (stays.discharged[stay] == NEVER), "days"].sum():
        notes.append(WardNote.LONG_OPEN_STAYS(site.name, days=days, limit=_LONG_OPEN_DAYS))
    states, filled = with_blanks_as_normal(case_mix(records, spans), spans[["ward", "stay"]], site)
    return SiteSpans(site.name, site.graph, spans, states, account, notes + filled)


def count_wards(sites: list[SiteSpans]) -> WardCounts:
    """One model serves every site, so that all expected falls are on one standard."""
    graph = common_graph([site.graph for site in sites], [site.states for site in sites])
    names = [name for name in graph.concepts if name != FALL]
    states = pd.concat([site.states[names] for site in sites], ignore_index=True)
    spans = _stacked(sites, (site.spans for site in sites))
    spans["patient"] = spans.groupby(["site", "patient"]).ngroup()
    if (fallers := spans.loc[spans["falls"] > 0, "patient"].nunique()) < FOLDS:
        raise InputError(
            f"Expected falls need at least {FOLDS} patients who fell, and these records have "
            f"{fallers}. Lengthen `period` and `falls.complete`, or add another site."
        )
    spans["expected_falls"] = expected_falls(spans, states, graph)
    spans["charted"] = spans["days"] * states.notna().mean(axis=1)
    patients = spans.groupby(["site", "ward"], observed=True)["patient"].transform("nunique")
    spans["ward"] = spans["ward"].astype("str").mask(is_small_count(patients), RARE_WARDS)
    table = _by_ward_and_quarter(spans)
    notes = [_standard(sites, graph), *_charting_notes(table), *_injury_notes(table)]
    notes += [note for site in sites for note in site.notices]
    account = _stacked(sites, (site.account for site in sites))
    return WardCounts(table, account, [*map(str, notes)])


def _by_ward_and_quarter(spans: pd.DataFrame) -> pd.DataFrame:
    keys = ["site", "ward", "quarter"]
    sums = ["days", "falls", "injurious_falls", "unknown_injury", "expected_falls", "charted"]
    faller = spans["patient"].where(spans["falls"] > 0)
    groups = spans.assign(faller=faller).groupby([*keys, "share_of_quarter"], observed=True)
    table = groups[sums].sum(min_count=1).assign(patients_who_fell=groups["faller"].nunique())
    table = table.reset_index()
    table = table.astype(dict.fromkeys(keys, "str")).sort_values(keys, ignore_index=True)
    table["injurious_falls"] = table["injurious_falls"].astype("Int64").mask(_unrated(table))
    for count in ("falls", "injurious_falls"):
        table[f"{count}_per_1000_days"] = 1000 * table[count].astype(float) / table["days"]
    table["observed_over_expected"] = table["falls"] / table["expected_falls"]
    table["charted"] = table.pop("charted") / table["days"]
    return table


def _stacked(sites: list[SiteSpans], tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(tables, keys=[site.name for site in sites], names=["site"])
    return stacked.reset_index("site").reset_index(drop=True)


def _unrated(table: pd.DataFrame) -> pd.Series:
    """The rows of sites and wards that seldom record injuries, and so would seem the safest."""

    def mostly_unknown(*keys: str) -> pd.Series:
        sums = table.groupby(list(keys))[["unknown_injury", "falls"]].transform("sum")
        return sums["unknown_injury"] > sums["falls"] / 2

    return mostly_unknown("site") | mostly_unknown("site", "ward")


def _standard(sites: list[SiteSpans], graph: ConceptGraph) -> Notice:
    labels = [concept.label for name, concept in graph.concepts.items() if name != FALL]
    whose = "these sites' wards together" if len(sites) > 1 else "this site's wards"
    factors = "; ".join(["Day of the stay", "Transfers", *labels])
    return WardNote.STANDARD(whose=whose, factors=factors)


def _charting_notes(table: pd.DataFrame) -> Iterator[Notice]:
    known = table.assign(known=table["charted"] * table["days"])
    sums = known.groupby(["site", "ward"])[["known", "days"]].sum(min_count=1)
    charted = sums["known"] / sums["days"]
    sparse = sums[charted < charted.quantile(0.75) - _CHARTING_GAP].reset_index()
    for site, wards in sparse.groupby("site")["ward"].unique().items():
        yield WardNote.SPARSE_CHARTING(str(site), wards=list(wards))


def _injury_notes(table: pd.DataFrame) -> Iterator[Notice]:
    blank = table["injurious_falls"].isna()
    if table.loc[~blank, "unknown_injury"].any():
        yield WardNote.SOME_UNRATED()
    for site, wards in table[blank].groupby("site")["ward"].unique().items():
        yield WardNote.MOST_UNRATED(str(site), wards=list(wards))
