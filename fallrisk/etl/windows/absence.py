"""Which sources would show a finding, and so can prove that there was none."""

from collections.abc import Sequence

from fallrisk.concept_maps import DRUGS
from fallrisk.etl.records import Feed
from fallrisk.etl.site import Site
from fallrisk.tables import normalize_text


def proper_sources(feeds: Sequence[Feed], site: Site, name: str) -> list[Feed]:
    stated = [f for f in feeds if f.covers and name in (f.covers.concepts or ())]
    others = [f for f in feeds if f.covers and f.covers.concepts is None]
    if site.graph.concepts[name].group == DRUGS:
        others = _drug_feeds(others, site)
    return stated + [feed for feed in others if name in feed.concepts]


def _drug_feeds(feeds: list[Feed], site: Site) -> list[Feed]:
    """A flowsheet's line for a pain pump shows some opioids. Only a drug feed would show all."""
    drugs = {name for name, concept in site.graph.concepts.items() if concept.group == DRUGS}
    classes = {feed.name: len(feed.concepts & drugs) for feed in feeds}
    mostly_drugs = {feed.name for feed in feeds if 2 * classes[feed.name] > len(feed.concepts)}
    widest = max((classes[name] for name in mostly_drugs), default=0)

    def holds_the_drugs_too(source: str) -> bool:
        """As one table of all records does. One class, named only in answers, is too little."""
        if classes[source] != 1 or widest:
            return classes[source] > widest
        key = normalize_text(source)
        own = (line for line in site.map.site_lines if line.source == key)
        lines = [ln for ln in own if ln.concept in drugs or (ln.link and ln.link[0] == "atc")]
        return not lines or not all(line.value.is_specific for line in lines)

    return [feed for feed in feeds if feed.name in mostly_drugs or holds_the_drugs_too(feed.name)]
