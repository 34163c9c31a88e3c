"""What a site adds to a model's risk: its precautions, and its own protocol for them."""

from pathlib import Path

import pandas as pd
import pydantic

from fallrisk.arrays import Bools
from fallrisk.concept_maps import FALL, PRECAUTIONS, Concept
from fallrisk.errors import InputError, listing, suggestion
from fallrisk.etl import Site
from fallrisk.etl.site import STAYS
from fallrisk.scoring.run import BANDS, listed_by_row
from fallrisk.tables import as_text, find_column, location, normalize_text, read_table
from fallrisk.training import map_lines

BAND = "band"
MOST_RULES = 10_000
_COLUMNS = ("risk_factor", "precaution", "state", "wording")
ASSESSED = ("assessment", "tool")


class Precaution(pydantic.BaseModel):
    label: str
    states: tuple[str, ...]  # in which it is documented


class Rule(pydantic.BaseModel):
    risk_factor: str
    states: tuple[str, ...]
    precaution: str
    wording: str


class SiteProtocol(pydantic.BaseModel):
    """Stored with each run, so that a replay needs no site file but its `store`."""

    map: list[tuple[str, ...]]
    assessments: list[str]  # that the site records
    precautions: dict[str, Precaution]
    protocol: list[Rule]

    def documented(self, inputs: pd.DataFrame) -> list[str]:
        found = {p.label: self._has(inputs, name) for name, p in self.precautions.items()}
        return listed_by_row(found, len(inputs))

    def due(self, inputs: pd.DataFrame) -> list[str]:
        """What the protocol calls for and the chart does not show. `inputs` has the band too."""
        found: dict[str, Bools] = {}
        for rule in self.protocol:
            called_for = inputs[rule.risk_factor].isin(rule.states).to_numpy()
            lacking = called_for & ~self._has(inputs, rule.precaution)
            found[rule.wording] = found.get(rule.wording, False) | lacking
        return listed_by_row(found, len(inputs))

    def _has(self, inputs: pd.DataFrame, name: str) -> Bools:
        return inputs[name].isin(self.precautions[name].states).to_numpy()


def protocol_of(site: Site) -> SiteProtocol:
    sources, concepts = (STAYS, *site.settings.events), site.graph.concepts
    mapped = set().union(*map(site.concepts_in, sources)) - set(site.settings.leave_out)
    recorded = {name: concept for name, concept in concepts.items() if name in mapped}
    path = site.settings.protocol
    return SiteProtocol(
        map=map_lines(site),
        assessments=[name for name, c in recorded.items() if c.group in ASSESSED],
        precautions={
            name: Precaution(label=c.label, states=c.states[1:])
            for name, c in recorded.items()
            if c.group == PRECAUTIONS
        },
        protocol=_read_protocol(path, site, mapped) if path else [],
    )


def _read_protocol(path: Path, site: Site, mapped: set[str]) -> list[Rule]:
    table = read_table(path, _COLUMNS, encoding=site.settings.encoding)
    table = table.rename(columns=lambda name: normalize_text(str(name)).replace(" ", "_"))
    found = [find_column(table, name) for name in _COLUMNS]
    if None in found[:2] or not 0 < len(table) <= MOST_RULES:
        raise InputError(
            f"{path}: a protocol needs the columns `risk_factor` and `precaution`, and from 1 to "
            f"{MOST_RULES:,} rows. It has the columns: {listing(table.columns)}."
        )
    for column in set(table.columns) - set(found):
        # Notes are welcome, but a misspelt `state` column would widen every rule without a sign.
        if found[2] is None and suggestion(column, ["state"]).startswith("Did"):
            raise InputError(f"{path}: a protocol has no column {column!r}. Did you mean 'state'?")
    cells = {n: "" if c is None else as_text(table[c]).astype(object) for n, c in enumerate(found)}
    rules, mistakes = [], []
    for row, *written in pd.DataFrame(cells, table.index).fillna("").itertuples():
        try:
            rules.append(_rule(site.graph.concepts, mapped, *written))
        except ValueError as mistake:
            mistakes.append(f"{location(table, row)}: {mistake}")
    if mistakes:
        raise InputError("\n".join(mistakes[:20]))
    return rules


def _rule(
    concepts: dict[str, Concept],
    mapped: set[str],
    factor: str,
    precaution: str,
    state: str,
    wording: str,
) -> Rule:
    def named(written: str, what: str, names: list[str]) -> str:
        known = {normalize_text(concepts[n].label): n for n in names if n in concepts} | {
            normalize_text(n): n for n in names
        }
        if (
            name := known.get(normalize_text(written))
            or known.get(normalize_text(written).replace(" ", "_"))
        ) is None:
            raise ValueError(
                f"{written!r} is no {what}. {suggestion(normalize_text(written), names)}"
            )
        return name

    factor = named(factor, "risk factor", [BAND, *(name for name in concepts if name != FALL)])
    states = BANDS if factor == BAND else concepts[factor].states
    precaution = named(
        precaution, "precaution", [n for n, c in concepts.items() if c.group == PRECAUTIONS]
    )
    if precaution not in mapped:
        raise ValueError(
            f"no code is mapped to {precaution!r}, so it would always be due. Map one."
        )
    chosen = [named(state, f"state of {factor}", list(states))] if state else states[1:]
    wording = (wording or concepts[precaution].label).replace(";", ",")
    return Rule(risk_factor=factor, states=tuple(chosen), precaution=precaution, wording=wording)
