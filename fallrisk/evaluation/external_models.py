"""Whose models are tried at each site."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from fallrisk import bn
from fallrisk.errors import listing
from fallrisk.evaluation.notices import RunNote
from fallrisk.progress import announce
from fallrisk.training import definitions, differing, metadata_of, pool_sites

# Pairs grow as the square of the sites, so beyond this many only pools are tried.
FEW_SITES = 4
# A pool for each site would grow as the square too.
MOST_POOLS = 10


def external_models_for(models: Mapping[str, bn.Model]) -> dict[str, list[bn.Model]]:
    """By site. None of a site's external models has learned from its patients."""
    if len(models) <= FEW_SITES:
        others = {site: [models[other] for other in models if other != site] for site in models}
        return {site: [*m, pool_sites(m)] if len(m) > 1 else m for site, m in others.items()}
    names = sorted(models)
    chosen: dict[str, list[bn.Model]] = {}
    for group in (names[n::MOST_POOLS] for n in range(min(MOST_POOLS, len(names)))):
        announce(f"Pooling every site but {listing(group, 3)}")
        pool = pool_sites([models[name] for name in names if name not in group])
        about = {**pool.about, "site": f"a pool of {len(names) - len(group)} other sites"}
        chosen |= {site: [replace(pool, about=about)] for site in group}
    return chosen


def incompatible_sites(models: Mapping[str, bn.Model]) -> Iterator[tuple[str, str]]:
    """The sites whose models would spoil every pool that held them, and why."""
    metadata = {site: metadata_of(model) for site, model in models.items()}
    meanings = {site: definitions(one.graph, one.schedule) for site, one in metadata.items()}
    votes: dict[str, Counter[object]] = defaultdict(Counter)
    for meaning in meanings.values():
        for name, value in meaning.items():
            votes[name][value] += 1
    commonest = {name: counts.most_common(1)[0][0] for name, counts in votes.items()}
    first_with: dict[str, str] = {}
    for site, meaning in meanings.items():
        if settings := differing(meaning, commonest):
            yield site, str(RunNote.OTHER_SETTINGS(settings=settings))
        elif (first := first_with.setdefault(models[site].lineage.own[0].digest, site)) != site:
            yield site, str(RunNote.SAME_CASES(first))
