"""Variations on a site and its windows."""

import shutil
from dataclasses import replace

import yaml


def edited(windows, folder, *changes):
    """A copy of a site's folder, with text in its site file replaced. Returns the site file."""
    path = shutil.copytree(windows.site.path.parent, folder / "site") / "site.yaml"
    text = path.read_text(encoding="utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1) if old else f"{text}\n{new}\n"
    path.write_text(text, encoding="utf-8")
    return path


def with_columns(windows, **columns):
    return replace(windows, table=windows.table.assign(**columns))


def learning_site(folder, stays, chart, falls=None, *, lines=(), name="Here", **settings):
    """A site with one source, `chart`, whose unmapped codes are candidates for the model."""

    def table(file, cells):
        cells.to_parquet(folder / file)
        return {"file": file, "columns": {role: role for role in cells}}

    folder.mkdir(exist_ok=True)
    (folder / "map.csv").write_text("\n".join(["source,code,value,concept,state", *lines]) + "\n")
    settings |= {"name": name, "time_zone": "UTC", "maps": "map.csv"}
    settings["stays"] = table("stays.parquet", stays.assign(patient=stays["stay"]))
    settings["events"] = {"chart": table("chart.parquet", chart) | {"unmapped": "learn"}}
    if falls is not None:
        complete = {"from": "2015-01-01", "until": "2015-12-31"}
        settings["falls"] = {
            "complete": complete,
            "reports": {"falls": table("falls.parquet", falls)},
        }
    (folder / "site.yaml").write_text(yaml.safe_dump(settings))
    return folder
