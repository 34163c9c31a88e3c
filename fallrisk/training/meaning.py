"""Whether a site's windows still mean what a model took them to mean."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

from fallrisk.concept_maps import Concept, SiteMap
from fallrisk.concept_maps.lines import Line, lines_as_written
from fallrisk.errors import UnsuitedModelError, listing
from fallrisk.etl import Site
from fallrisk.etl.site_tables import STAYS
from fallrisk.tables import fold
from fallrisk.training.record import Training, changed_meanings, check_meaning, map_lines


def check_for_scoring(training: Training, site: Site) -> list[str]:
    """Refuse a model that does not suit the site, or else give what a user should know."""
    check_meaning(training, site)
    if training.site != site.name:
        return [f"The model was trained at {training.site}. Validate it here before use."]
    changed = changed_meanings(training.graph, site.graph, "codes", "plausible")
    changed += [
        f"{name}, which is now left out"
        for name in site.settings.leave_out
        if name in training.graph.concepts
    ]
    changed += [
        f"{name}.scale.items"
        for name, was in training.graph.concepts.items()
        if (now := site.graph.concepts.get(name)) and _items(was) != _items(now)
    ]
    changed += ["time_zone"] * (training.time_zone != site.zone)
    is_the_same_map = training.map == map_lines(site)
    changed = changed or ([] if is_the_same_map else list(_reread(training, site)))
    if changed := changed or _without_a_source(training, site):
        raise UnsuitedModelError(
            f"{site.path}: the model was trained with another meaning of {listing(changed, 5)}. "
            "Restore that, or train again."
        )
    notes = [] if is_the_same_map else ["The map has new lines since the model was trained."]
    if training.cohort != site.settings.cohort:
        notes.append("The model was trained on another `cohort`. Validate it on any new patients.")
    return notes


def _without_a_source(training: Training, site: Site) -> list[str]:
    """As when a source or its `system` is taken out, which leaves the map as it was."""
    if any(table.columns.system for table in site.settings.events.values()):
        return []  # its rows may be in any system, and so give any concept
    lost = {name for name, share in training.usual.items() if share}
    for source in (*site.settings.events, STAYS):
        lost -= site.concepts_in(source)
    return [f"{name}, which no source now gives" for name in sorted(lost)]


def _items(concept: Concept) -> object:
    return concept.scale and concept.scale.items


def _reread(training: Training, site: Site) -> Iterator[str]:
    """The codes that the old map read, and the new one reads otherwise. New codes are welcome."""
    old = replace(site, map=SiteMap(site.graph, lines_as_written(training.map, site.graph)))
    in_both = set(training.map) & set(map_lines(site))
    altered = [
        ln for ln in (*old.map.site_lines, *site.map.site_lines) if ln.written not in in_both
    ]
    sources = {fold(name): name for name in (STAYS, *site.settings.events)}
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
                was, now = (_of_the_model(training, one.read(code, value)) for one in both)
                if was and was != now:
                    changed.add(code)
        yield from (f"the code {code!r} in {name}" for code in sorted(changed))


def _of_the_model(training: Training, reading: object) -> dict[str, float]:
    said = reading if isinstance(reading, dict) else {}
    return {t: says for t, says in said.items() if t.partition(".")[0] in training.graph.concepts}


def _codes(line: Line) -> tuple[str, ...]:
    """Codes that the line matches."""
    return (
        (line.code.text,)
        if line.code.is_exact
        else line.code.ends or (line.code.text.replace("*", ""),)
    )


def _values(line: Line) -> list[str]:
    """Values that the line matches: its text, the ends of its range, or a few for any."""
    ends = [repr(end) for end in (line.value.low, line.value.high) if abs(end) < float("inf")]
    return ends or ([line.value.text] if line.value.text else ["", "0", "1", "15", "25"])
