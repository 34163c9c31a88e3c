"""What a fault means for the scores: a caution, and inputs that become unknown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.concept_maps import Concept
from fallrisk.etl import Windows
from fallrisk.etl.records import SiteRecords
from fallrisk.etl.site import TRANSFERS
from fallrisk.etl.windows import Measurements, charting_columns
from fallrisk.notices import Notice


class Doubt(NamedTuple):
    caution: Notice
    rows: Ints  # of the windows
    # Concepts and measurements, or a source for all of its measurements. Of the unproven, the lack
    # of a record says nothing, and nor does their number. Of the unusable, no record does.
    unproven: frozenset[str] = frozenset()
    unusable: frozenset[str] = frozenset()


def subjects_of(records: SiteRecords, windows: Windows, source: str) -> frozenset[str]:
    """The concepts that rest on a source. Its own name stands for its numbers and other codes."""
    falls = records.site.settings.falls
    names = {name for feed in records.feeds if feed.name == source for name in feed.concepts}
    names |= {
        name
        for name, concept in records.site.graph.concepts.items()
        if (concept.computed == "transferred" and source == TRANSFERS)
        or (concept.computed == "earlier_fall" and falls and source in falls.reports)
    }
    return frozenset(names | ({source} & set(windows.measurements.covered)))


def cautions_of(doubts: Iterable[Doubt], windows: int) -> dict[Notice, Bools]:
    """A window gets the first caution about each source, since the rest tell of the same fault."""
    marked: dict[str, Bools] = defaultdict(lambda: np.zeros(windows, dtype=bool))
    cautions: dict[Notice, Bools] = defaultdict(lambda: np.zeros(windows, dtype=bool))
    by_wording: dict[str, Notice] = {}
    for caution, rows, _, unusable in doubts:
        if len(new := rows if unusable else rows[~marked[caution.source][rows]]):
            marked[caution.source][new] = True
            cautions[by_wording.setdefault(str(caution), caution)][new] = True
    return dict(cautions)


def trusted(windows: Windows, doubts: Sequence[Doubt]) -> Windows:
    """With a blank wherever an input rests on something in doubt."""
    table, graph = windows.table.copy(deep=False), windows.site.graph
    unproven = _rows_by_subject(doubts, lambda doubt: doubt.unproven | doubt.unusable, len(table))
    unusable = _rows_by_subject(doubts, lambda doubt: doubt.unusable, len(table))
    for name in unproven.keys() & graph.concepts.keys():
        rows, wholly = unproven[name], unusable.get(name, False)
        for column in name, *(past for past, of in graph.histories.items() if of == name):
            is_absent = _rests_on_absence(graph.concepts[name], table[column])
            table[column] = table[column].mask((rows & is_absent) | wholly)
        charted, *amounts = charting_columns(name)
        if charted in table:
            table[charted] = table[charted].mask((rows & (table[charted] == "no")) | wholly)
            table.loc[rows, amounts] = np.nan
    measurements = _trusted_measurements(windows.measurements, unproven, unusable)
    return replace(windows, table=table, measurements=measurements)


def _rests_on_absence(concept: Concept, states: pd.Series) -> Bools:
    """A `no` for lack of a record, or a count that lost records could have raised."""
    codes = states.cat.codes.to_numpy()
    if concept.time and concept.time.absent == "missing":
        return np.zeros(len(codes), dtype=bool)
    is_a_count = concept.time and concept.time.rule == "count"
    rests: Bools = codes < (len(concept.states) - 1 if is_a_count else 1)
    return rests


def _trusted_measurements(
    measurements: Measurements, unproven: dict[str, Bools], unusable: dict[str, Bools]
) -> Measurements:
    about, summaries, covered = measurements.about, measurements.summaries, measurements.covered
    covered = covered.assign(**{s: covered[s] & ~unproven[s] for s in unproven if s in covered})
    own = about.index.intersection(list(unproven))
    columns = {name: covered[about["source"][name]] & ~unproven[name] for name in own}
    for name in own.intersection(list(unusable)):
        is_lost = (summaries["measurement"] == name) & unusable[name][summaries["window"]]
        summaries = summaries[~is_lost]
    covered = pd.concat([covered, pd.DataFrame(columns, covered.index)], axis=1)
    return measurements._replace(summaries=summaries, covered=covered)


def _rows_by_subject(
    doubts: Iterable[Doubt], subjects: Callable[[Doubt], frozenset[str]], windows: int
) -> dict[str, Bools]:
    rows: dict[str, Bools] = defaultdict(lambda: np.zeros(windows, dtype=bool))
    for doubt in doubts:
        for name in subjects(doubt) if len(doubt.rows) else ():
            rows[name][doubt.rows] = True
    return dict(rows)
