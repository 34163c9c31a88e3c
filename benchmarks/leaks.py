"""How often `check` catches leaks planted in synthetic hospital B, and how often it cries wolf.

Run as `python -m benchmarks.leaks SCALE SEEDS`.
"""

import re
import sys
import tempfile
from collections import Counter

import numpy as np
import pandas as pd
import yaml

import fallrisk

SHARES = (0.05, 0.1, 0.25, 0.5)


def planted(folder, rng):
    """Sources with no recording time. Each has a code that leaks for some share of the falls."""

    def read(name, *times):
        table = pd.read_csv(folder / f"{name}.csv", sep=";", dtype="str")
        dayfirst = name != "outcomes"
        return table.assign(**{t: pd.to_datetime(table[t], dayfirst=dayfirst) for t in times})

    def records(rows, time):
        return pd.DataFrame({"stay": rows["Visit"], "time": time})

    visits = read("visits", "In")
    falls = read("safety_reports", "Occurred").merge(visits)
    # An assessment that most patients have on most days, timed honestly by when it was saved.
    ordinary = records(rated := read("outcomes", "Saved"), rated["Saved"])
    for share in SHARES:
        some, others = (
            t.sample(frac=f, random_state=rng) for t, f in ((falls, share), (visits, 0.02))
        )
        early = some["Occurred"] - pd.to_timedelta(rng.integers(10, 240, len(some)), "min")
        early = records(some, early.clip(lower=some["In"]))
        yield f"rare code {share}", [early, ordinary.sample(frac=0.005, random_state=rng)]
        yield f"common code {share}", [early, ordinary]
        yield f"diagnosis {share}", [records(some, some["In"]), records(others, others["In"])]


def caught(site, rng):
    settings, names = yaml.safe_load(site.read_text()), {}
    for name, tables in planted(site.parent, rng):
        names[source := re.sub(r"\W", "_", name)] = name
        pd.concat(tables).assign(code="X").to_csv(site.parent / f"{source}.csv", index=False)
        columns = {role: role for role in ("stay", "code", "time")}
        settings["events"][source] = {"file": f"{source}.csv", "columns": columns}
    site.with_name("planted.yaml").write_text(yaml.safe_dump(settings))
    leaks = fallrisk.check(site.with_name("planted.yaml")).leaks
    found = set(leaks.loc[leaks["sign"] != "after", "source"])
    return {name: int(source in found) for source, name in names.items()}


def without_recording_times(site):
    settings = yaml.safe_load(site.read_text())
    for table in settings["events"].values():
        table["columns"] = {
            r: c for r, c in table["columns"].items() if r not in ("recorded", "id")
        }
    site.with_name("unrecorded.yaml").write_text(yaml.safe_dump(settings))
    return site.with_name("unrecorded.yaml")


def main(scale, seeds):
    counts = Counter()
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            sites = fallrisk.write_demo(folder, scale=scale, seed=seed)
            for site in sites:
                clean = fallrisk.check(site).findings.query("severity != 'note'")
                alarms = clean[clean["topic"].isin(["leaks", "changes"])]
                counts["false alarms"] += len(alarms)
                for message in alarms["message"]:
                    print(f"Seed {seed}, {site.parent.name}: {message}")
                leaky = fallrisk.check(without_recording_times(site)).findings
                counts["no recording times"] += int((leaky["severity"] == "serious").any())
            counts.update(caught(sites[1], np.random.default_rng(seed)))
    print(f"Scale {scale}, {seeds} seeds", pd.Series(counts).sort_index().to_string(), sep="\n")


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]))
