import pytest
import yaml

from fallrisk.etl import build_windows, load_site

FILES = {
    "stays": "stay,patient,admitted,discharged\ns1,p1,2015-03-01 06:00,2015-03-04 12:00\n",
    "notes": "stay,code,value,time\n",
    "falls": "stay,time\n",
    "map": (
        "source,code,value,concept,state\n"
        "notes,DIZZY,,dizziness,\nnotes,BZD,,benzodiazepine,\nnotes,WC,,toilet_visits,\n"
    ),
}


def _overlaid(base, changes):
    """`None` removes a setting."""
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlaid(base[key], value) if nested else value
    return {key: value for key, value in merged.items() if value is not None}


@pytest.fixture
def site_file(tmp_path):
    """Writes a site whose one stay has windows at 07:00 on 1 to 4 March 2015.

    Keywords are CSV files. Each column whose name is a role has that role.
    """

    def write(settings=None, **files):
        files = FILES | files
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")

        def table(name):
            roles = [c for c in files[name].partition("\n")[0].split(",") if c.islower()]
            return {"file": f"{name}.csv", "columns": {role: role for role in roles}}

        site = {
            "name": "Test",
            "time_zone": "Asia/Seoul",
            **{name: table(name) for name in ("stays", "transfers") if name in files},
            "events": {name: table(name) for name in ("notes", "drugs") if name in files},
            "falls": {
                "complete": {"from": "2015-01-01", "until": "2018-12-31"},
                "reports": {name: table(name) for name in ("falls", "review") if name in files},
            },
            "maps": "map.csv",
        }
        text = yaml.safe_dump(_overlaid(site, settings or {}), allow_unicode=True)
        (tmp_path / "site.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "site.yaml"

    return write


class Built:
    """Windows, with short ways to read them."""

    def __init__(self, windows):
        self.windows, self.table, self.notes = windows, windows.table, "\n".join(windows.notes)

    def __getitem__(self, column):
        """A column on one line, with `-` for a blank."""
        return " ".join(self.table[column].astype("str").fillna("-"))

    def dispositions(self, source):
        account = self.windows.account
        return dict(account.loc[account["source"] == source, ["fate", "rows"]].to_numpy())


@pytest.fixture
def build(site_file):
    return lambda settings=None, **files: Built(
        build_windows(load_site(site_file(settings, **files)))
    )
