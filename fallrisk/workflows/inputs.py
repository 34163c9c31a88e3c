"""A site or its windows, however a caller gives them, and the files that a site reads."""

import re
from collections.abc import Iterator, Sequence
from os.path import expandvars
from pathlib import Path

from fallrisk import bn, etl
from fallrisk.progress import within
from fallrisk.tables import declare_files, matching_files

# A site file or its folder, a loaded site, or windows that are already built.
AnySite = str | Path | etl.Site | etl.Windows
AnyModel = str | Path | bn.Model


def as_model(model: AnyModel) -> bn.Model:
    return model if isinstance(model, bn.Model) else bn.load(model)


def as_site(site: AnySite) -> etl.Site:
    """Every workflow takes up its site here, so no command can write over the site's files."""
    if not isinstance(site, etl.Site | etl.Windows):
        site = etl.load_site(site)
    loaded = site.site if isinstance(site, etl.Windows) else site
    declare_files(inputs=files_read(loaded))
    return loaded


def as_sites(sites: AnySite | Sequence[AnySite]) -> list[etl.Site]:
    several = sites if isinstance(sites, Sequence) and not isinstance(sites, str) else [sites]
    return [as_site(site) for site in several]


def serves(built: etl.Windows, *, published: bool) -> bool:
    """Whether these windows have all that is asked for, so that they need not be built again."""
    return built.published is not None or not published


def windows(site: AnySite, *, published: bool = False) -> etl.Windows:
    """Read a site's records, and build a window for each stay and prediction time.

    `published` adds the windows of the published study's protocol, for comparison.
    """
    if isinstance(site, etl.Windows) and serves(site, published=published):
        return site
    loaded = as_site(site)
    with within(loaded.name):
        return etl.build_windows(loaded, published=published)


def files_read(site: etl.Site) -> Iterator[Path]:
    """The site file and each file that it names, with its databases and its score store."""
    settings = site.settings
    yield from filter(None, [site.path, settings.protocol, *settings.maps])
    for table in settings.tables:
        for pattern in [table.file] if table.file else table.files.values():
            yield from matching_files(pattern)
    if (export := settings.export) and export.path:
        # Models, pages and logs are never records, and may be kept in the same folder.
        others = (".model", ".html", ".log", ".jsonl", "")
        yield from (p for p in export.path.rglob("*") if p.suffix not in others)
    addresses = [settings.store, settings.database, *(table.database for table in settings.tables)]
    for address in filter(None, addresses):
        # SQLAlchemy is too slow to import for this. A server's URL gives a path that is not there.
        file = re.sub(r"^[\w+]+:///([^?]*).*", r"\1", expandvars(address.get_secret_value()))
        yield site.path.parent / Path(file).expanduser()
