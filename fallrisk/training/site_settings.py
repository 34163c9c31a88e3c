"""The settings of a site file that decide what its records mean, as a model keeps them."""

import json
from collections.abc import Iterator, Mapping
from hashlib import sha256

from fallrisk.etl import Site
from fallrisk.etl.site import STAYS, TRANSFERS, AnyTable
from fallrisk.tables import normalize_text

# These say where the records are or how they are spelt, or do not bear on any input.
_INCIDENTAL = {
    *("file", "sheet", "table", "files", "database", "encoding", "code_width"),
    *("other_stays", "injury_levels", "unmapped"),
    *("covers.start", "covers.until"),
    *("columns.label", "columns.injury", "columns.died", "columns.resuscitated"),
}


def meaningful_settings(site: Site) -> dict[str, str]:
    """A digest of each by its place in the file. A query may hold text that no model should."""
    settings = site.settings
    tables: dict[str, AnyTable | None] = {STAYS: settings.stays, TRANSFERS: settings.transfers}
    tables |= {f"events.{name}": table for name, table in settings.events.items()}
    if settings.falls:
        tables |= {f"falls.reports.{name}": table for name, table in settings.falls.reports.items()}
    return {
        f"{place}: {name}": sha256(json.dumps(value).encode()).hexdigest()[:16]
        for place, table in tables.items()
        if table
        for name, value in _settings_of(
            table.model_copy(update={"dates": table.dates or settings.dates})
        )
    }


def changed_settings(was: Mapping[str, str], site: Site) -> list[str]:
    """A source that is new is welcome, as a new map line is. So is a site with no fall reports."""
    now = meaningful_settings(site)
    changed = {name for name in {*was, *now} if was.get(name) != now.get(name)}
    tables = {
        _table_of(name) for name in was if site.settings.falls or not name.startswith("falls.")
    }
    # To state an order of dates that used to be worked out changes nothing.
    changed -= {name for name in changed if name.endswith(": dates") and name not in was}
    return sorted(name for name in changed if _table_of(name) in tables)


def _table_of(name: str) -> str:
    return name.partition(": ")[0]


def _settings_of(table: AnyTable) -> Iterator[tuple[str, object]]:
    written = table.model_dump(mode="json", exclude_defaults=True)
    if table.view:
        del written["columns"]  # they come with the view, which a later release may add to
    for name, value in written.items():
        parts = value.items() if isinstance(value, dict) else [("", value)]
        for part, own in parts:
            if {name, f"{name}.{part}"}.isdisjoint(_INCIDENTAL):
                yield ".".join(filter(None, (name, normalize_text(part)))), _plain(own)


def _plain(value: object) -> list[str]:
    """Letter case, spacing and the order of a list change nothing."""
    values = value if isinstance(value, list) else [value]
    return sorted(normalize_text(str(one)) for one in values)
