"""Whether a site, or another model, still means by each concept what a model took it to mean."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import product

from fallrisk.bn import Model
from fallrisk.bn.cases import refuse_repeats
from fallrisk.concept_maps import FALL, Concept, ConceptGraph, Line, SiteMap, lines_as_written
from fallrisk.errors import UnsuitedModelError, listing
from fallrisk.etl import Site, Windows
from fallrisk.etl.site import STAYS, Schedule
from fallrisk.notices import Notice
from fallrisk.tables import normalize_text
from fallrisk.training.metadata import ModelMetadata, map_lines, metadata_of, source_of
from fallrisk.training.notices import CompatibilityNote
from fallrisk.training.site_settings import changed_settings, meaningful_settings

# What a concept's states mean. Models that differ in these can be neither exchanged nor pooled.
_DEFINING = ("states", "cuts", "lower_is_worse", "computed")
_MOSTLY = 0.75


def definitions(graph: ConceptGraph, schedule: Schedule, *also: str) -> dict[str, object]:
    """All that gives a table of windows its meaning, by the name of each setting."""
    return {"schedule.length": schedule.length} | {
        f"{name}.{field}": getattr(concept, field)
        for name, concept in graph.concepts.items()
        for field in (*_DEFINING, *also)
    }


def differing(one: Mapping[str, object], other: Mapping[str, object]) -> list[str]:
    """The `definitions` that both have, and that are not the same."""
    return [name for name, value in one.items() if other.get(name, value) != value]


def check_prior(model: Model, windows: Windows) -> ModelMetadata:
    """Refuse a model that does not suit these windows, or that has learned from them already."""
    metadata = metadata_of(model)
    _check_definitions(metadata, windows.site, is_its_own=metadata.site == windows.site.name)
    remedy = "Set a `period` that starts after that, or use another model."
    refuse_repeats([source_of(windows)], model.lineage.everything, remedy)
    return metadata


def check_for_scoring(metadata: ModelMetadata, site: Site) -> list[Notice]:
    """Refuse a model that does not suit the site, or else give what a user should know."""
    is_elsewhere = metadata.site != site.name
    may_be_its_own = not is_elsewhere or _has_the_same_sources(metadata, site)
    _check_definitions(metadata, site, is_its_own=may_be_its_own)
    if may_be_its_own and (changed := _other_meanings(metadata, site)):
        advice = " If this is another hospital, use a copy from `fallrisk share`." * is_elsewhere
        raise UnsuitedModelError(
            f"{site.path}: the model was trained with another meaning of {listing(changed, 5)}. "
            f"Restore that, or train again.{advice}"
        )
    if is_elsewhere:
        return [CompatibilityNote.OTHER_SITE(metadata.site)]
    differences = {
        CompatibilityNote.NEW_MAP_LINES: metadata.map != map_lines(site),
        CompatibilityNote.OTHER_COHORT: metadata.cohort != site.settings.cohort,
    }
    return [kind() for kind, differs in differences.items() if differs]


def is_renamed(metadata: ModelMetadata, site: Site) -> bool:
    """Two hospitals may have the same site file, so only their stays can tell."""
    is_alike = metadata.site != site.name and _has_the_same_sources(metadata, site)
    return is_alike and metadata.baseline is not None and metadata.baseline.is_of(site)


def _has_the_same_sources(metadata: ModelMetadata, site: Site) -> bool:
    """Whether most of the model's map and settings are this site's too. A shared copy has none."""
    was = {*metadata.map, *metadata.settings.items()}
    now = {*map_lines(site), *meaningful_settings(site).items()}
    return len(was & now) > _MOSTLY * len(was)


def _other_meanings(metadata: ModelMetadata, site: Site) -> list[str]:
    changed = _changed(metadata, site, "codes", "plausible", "unit", "other_units")
    changed += [
        f"{name}, which is now left out"
        for name in site.settings.leave_out
        if name in metadata.graph.concepts
    ]
    changed += [
        f"{name}.scale.items"
        for name, was in metadata.graph.concepts.items()
        if (now := site.graph.concepts.get(name)) and _items(was) != _items(now)
    ]
    changed += [
        f"{name}.{field}"
        for name, was in metadata.graph.numbers.items()
        for field in ("unit", "other_units", "plausible")
        if getattr(was, field) != getattr(site.graph.numbers.get(name, was), field)
    ]
    changed += ["time_zone"] * (metadata.time_zone != site.zone)
    if not changed and metadata.map != map_lines(site):
        changed = list(_reread(metadata, site))
    return (
        changed
        or _without_a_source(metadata, site)
        or _no_longer_learned(metadata, site)
        or changed_settings(metadata.settings, site)
    )


def mismatches(metadata: ModelMetadata, windows: Windows) -> list[Notice]:
    """The concepts that only one of a model and a site has."""
    known = {name for name in windows.site.graph.concepts if windows.table[name].count()} | {FALL}
    modelled = metadata.subjects
    known |= metadata.measurements.keys() & set(windows.measurements.about.index)
    found = {
        CompatibilityNote.NOT_RECORDED: modelled - known,
        CompatibilityNote.NOT_MODELLED: known - modelled,
    }
    return [kind(metadata.site, names=sorted(names)) for kind, names in found.items() if names]


def _check_definitions(metadata: ModelMetadata, site: Site, *, is_its_own: bool) -> None:
    """Another hospital may score at its own hour and chart in its own way. The same one may not."""
    changed = _changed(metadata, site)
    if is_its_own:
        changed = _changed(metadata, site, "time")
        if not changed and metadata.schedule != site.settings.schedule:
            changed = ["schedule"]
    if changed:
        raise UnsuitedModelError(
            f"{site.path}: the model from {metadata.site} was trained with another "
            f"{listing(changed)}. Restore that, or train again."
        )


def _changed(metadata: ModelMetadata, site: Site, *also: str) -> list[str]:
    was = definitions(metadata.graph, metadata.schedule, *also)
    return differing(was, definitions(site.graph, site.settings.schedule, *also))


def _without_a_source(metadata: ModelMetadata, site: Site) -> list[str]:
    """All that a model of format 1, which kept no settings, can tell of a changed source."""
    if any(table.columns.system for table in site.settings.events.values()):
        return []  # its rows may be in any system, and so give any concept
    lost = {name for name, share in metadata.usual.items() if share}
    for source in (*site.settings.events, STAYS):
        if source == STAYS or site.settings.events[source].known_at != "discharge":
            lost -= site.concepts_in(source)
    return [f"{name}, which no source now gives" for name in sorted(lost)]


def _no_longer_learned(metadata: ModelMetadata, site: Site) -> list[str]:
    """The model's unmapped codes that the site now maps, ignores or does not learn from."""
    maps = cache(site.source_map)
    return [
        f"the code {code!r} in {source}"
        for source, system, code in metadata.unmapped_codes
        if source not in site.settings.events
        or site.settings.events[source].unmapped != "learn"
        or maps(source, system).knows(code)
    ] + [
        name
        for name in metadata.graph.numbers
        if name in metadata.measurements and name not in site.graph.numbers
    ]


def _items(concept: Concept) -> object:
    return concept.scale and concept.scale.items


def _reread(metadata: ModelMetadata, site: Site) -> Iterator[str]:
    """The codes that the old map read, and the new one reads otherwise. New codes are welcome."""
    old = replace(site, map=SiteMap(site.graph, lines_as_written(metadata.map, site.graph)))
    in_both = set(metadata.map) & set(map_lines(site))
    altered = [
        ln for ln in (*old.map.site_lines, *site.map.site_lines) if ln.written not in in_both
    ]
    sources = {normalize_text(name): name for name in (STAYS, *site.settings.events)}
    yield from (
        f"the source {name}" for name in sorted({ln.source for ln in altered} - {"", *sources})
    )

    patterns = [line.code for line in altered if not line.code.is_exact]
    altered += [ln for ln in old.map.lines if any(p.matches(_codes(ln)[0]) for p in patterns)]
    for key, name in sources.items():
        table, changed = site.settings.events.get(name), set()
        maps = cache(lambda system, n=name: (old.source_map(n, system), site.source_map(n, system)))
        for line in (line for line in altered if line.source in ("", key)):
            # A line for a standard code also acts through the lines that link to it.
            both = maps(line.system if not line.source or (table and table.columns.system) else "")
            for code, value in product(_codes(line), _values(line)):
                was, now = (_of_the_model(metadata, one.read(code, value)) for one in both)
                if was and was != now:
                    changed.add(code)
        yield from (f"the code {code!r} in {name}" for code in sorted(changed))


def _of_the_model(metadata: ModelMetadata, reading: object) -> dict[str, float]:
    said = reading if isinstance(reading, dict) else {}
    return {
        t: says
        for t, says in said.items()
        if t.partition(".")[0] in metadata.graph.concepts or t in metadata.measurements
    }


def _codes(line: Line) -> tuple[str, ...]:
    """Codes that the line matches."""
    return (
        (line.code.text,)
        if line.code.is_exact
        else line.code.ends or (line.code.text.replace("*", ""),)
    )


def _values(line: Line) -> list[str]:
    """Values that the line matches: its text, the ends of its range, or a few for any."""
    finite = (end for end in (line.value.low, line.value.high) if abs(end) < float("inf"))
    ends = [f"{end!r} {line.value.unit}".strip() for end in finite]
    return ends or ([line.value.text] if line.value.text else ["", "0", "1", "15", "25"])
