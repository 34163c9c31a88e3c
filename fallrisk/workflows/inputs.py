"""A site, its windows or a model, however a caller gives it."""

from pathlib import Path

from fallrisk import bn, etl
from fallrisk.progress import within
from fallrisk.tables import matching_files

# A site file or its folder, a loaded site, or windows that are already built.
AnySite = str | Path | etl.Site | etl.Windows


def as_site(site: AnySite) -> etl.Site:
    if isinstance(site, etl.Windows):
        return site.site
    return site if isinstance(site, etl.Site) else etl.load_site(site)


def windows(site: AnySite, *, published: bool = False) -> etl.Windows:
    """Read a site's records, and build a window for each stay and prediction time.

    `published` adds the windows of the published study's protocol, for comparison.
    """
    if isinstance(site, etl.Windows) and (site.published is not None or not published):
        return site
    site = as_site(site)
    with within(site.name):
        return etl.build_windows(site, published=published)


def files_read(site: etl.Site) -> list[Path]:
    """The site file, and the maps and files of records that it names."""
    paths = [site.path, *site.settings.maps]
    for table in site.settings.tables:
        paths += matching_files(table.file) if table.file else table.files.values()
    if (export := site.settings.export) and export.path:
        paths += export.path.rglob("*")
    return paths + ([site.settings.protocol] if site.settings.protocol else [])


AnyModel = str | Path | bn.Model


def as_model(model: AnyModel) -> bn.Model:
    return model if isinstance(model, bn.Model) else bn.load(model)
