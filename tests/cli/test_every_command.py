"""What every command promises. A new command fails here until it has a line in `CASES`."""

import os
import re
import shutil
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import fallrisk
from fallrisk.cli import app

# Each word that names an existing file or site is an input. Outputs go under `out`.
COUNTS = "units.csv --unit ward --events falls"
STUDY = "--folds 2 --resamples 100 --quick"
CASES = {
    "demo": None,  # it only runs other commands, in a folder that it has made
    "init": "b/visits.csv -o out/site.yaml",
    "suggest": "b -o out/review.csv",
    "concepts": "-o out/concepts.csv",
    "check": "b -o out",
    "windows": "a -o out",
    "trace": "b 500001 --at 2014-06-05 -o out/trace.csv",
    "train": "b --prior a.model -o out/new.model",
    "evaluate": f"b --model a.model {STUDY} -o out",
    "validate": f"a b {STUDY} -o out",
    "share": "a.model -o out/shared.model",
    "pool": "a.model b.model -o out/both.model",
    "report": "results -o out",
    "score": "a a.model --at 2015-08-30 -o out/s.csv -o out/s.html -o out/s.json --log out/s.log",
    "backfill": "a a.model --from 2015-08-28 --until 2015-08-28",
    "replay": "a --at 2015-08-30 -o out/differences.csv",
    "monitor": "a -o out/page.html",
    "update": "b a.model -o out/new.model",
    "history": "arcs.csv cases.csv --group id --outcome y --arcs-out out/a.csv -o out/rows.csv",
    "profile rates": f"{COUNTS} --days n --tables-only -o out",
    "profile proportions": f"{COUNTS} --cases n --tables-only -o out",
    "profile ratios": f"{COUNTS} --expected sd --tables-only -o out",
    "profile means": "units.csv --unit ward --mean falls --sd sd --respondents n -o out",
    "profile outliers": f"{COUNTS} --days n --tables-only -o out",
    "profile adjusted": "cases.csv --formula y~age --unit ward --later later.csv -o out",
    "profile wards": "a --tables-only -o out",
    "regress screen": "cases.csv --formula y~age -o out/screen.csv",
    "regress fit": "cases.csv --formula y~age --patient id --groups ward -o out",
    "regress validate": "cases.csv --model risk.json --patient id -o out",
    "regress predict": "risk.json cases.csv --keep id -o out/rows.csv",
    "bn fit": "arcs.csv cases.csv --prior net.model --group id -o out/new.model",
    "bn update": "net.model cases.csv -o out/new.model",
    "bn convert": "net.model out/net.bif",
    "bn predict": "net.model cases.csv --outcome y=yes -o out/rows.csv",
    "bn explain": "net.model cases.csv --outcome y=yes --keep id -o out/rows.csv",
    "bn query": "net.model -o out/answer.csv",
    "bn sensitivity": "net.model --node y -o out/answer.csv",
    "bn describe": "net.model --node y -o out/page.html",
}
SITES = "a", "b"


def tree(group=None, words=()):
    """Each group and command, by the words that call it."""
    group = group or typer.main.get_command(app)
    yield " ".join(words), group
    for name, command in getattr(group, "commands", {}).items():
        yield from tree(command, (*words, name))


GROUPS = {name: one for name, one in tree() if hasattr(one, "commands")}
COMMANDS = [name for name, _ in tree() if name not in GROUPS]


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """A folder of inputs: site `a` has a database, a protocol and a store, and `b` has files."""
    folder = tmp_path_factory.mktemp("given")
    demo = fallrisk.write_demo(tmp_path_factory.mktemp("demo"), scale=0.05)
    a, b = (site.parent.rename(folder / name) for site, name in zip(demo, SITES, strict=True))
    (a / "protocol.csv").write_text(
        "risk_factor,precaution,state,wording\nband,fall_precautions,high,x\n"
    )
    with (a / "site.yaml").open("a") as site_file:
        site_file.write("\nprotocol: protocol.csv\n")
    windows = {site.name: fallrisk.windows(site) for site in (a, b)}
    for name, built in windows.items():
        fallrisk.bn.save(fallrisk.train(built), folder / f"{name}.model")
    fallrisk.run_job(a, folder / "a.model", "2015-08-30")
    study = fallrisk.evaluate(windows["b"], design=fallrisk.Design(2, 100, quick=True))
    (folder / "results").mkdir()
    (folder / "results/results.json").write_text(study.to_json(), encoding="utf-8")

    random = np.random.default_rng(0)
    cases = pd.DataFrame({"id": [f"case{n // 2}" for n in range(400)], "age": random.random(400)})
    cases["ward"] = np.repeat(list("ABCDE"), 80)
    cases["x"], cases["y"] = random.choice(["no", "yes"], (2, 400))
    cases.to_csv(folder / "cases.csv", index=False)
    cases.to_csv(folder / "later.csv", index=False)
    (folder / "arcs.csv").write_text("parent,child\nx,y\n")
    (folder / "units.csv").write_text("ward,falls,n,sd\nA,6,900,5\nB,25,1500,9\nC,9,1200,8\n")
    network = fallrisk.bn.fit(pd.read_csv(folder / "arcs.csv"), cases[["x", "y"]])
    fallrisk.bn.save(network, folder / "net.model")
    fallrisk.regression.save(fallrisk.regression.fit(cases, "y ~ age"), folder / "risk.json")
    ids = {*cases["id"]}.union(*(w.table[c] for w in windows.values() for c in ("stay", "patient")))
    return folder, ids


@pytest.fixture
def no_figures(monkeypatch):
    """Rendering them would take most of the time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def files_in(*places):
    found = (path for place in map(Path, places) for path in (place, *place.rglob("*")))
    return sorted(path for path in found if path.is_file())


def contents(paths):
    return {path: path.read_bytes() for path in paths}


def is_about_patients(path, ids):
    text = pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else path.read_text("utf-8")
    words = re.findall(r"[\w.+/-]+", text)
    # A number or two in a table may look like an id by chance.
    return path.name in ("rows.csv", "trace.csv") or len(ids.intersection(words)) > 2


@pytest.mark.usefixtures("no_figures", "usual_umask")
@pytest.mark.parametrize("command", COMMANDS)
def test_no_input_is_overwritten_and_files_about_patients_are_private(run, given, command):
    if CASES[command] is None:
        return
    folder, ids = given
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    Path("out").mkdir()
    arguments = [*command.split(), *CASES[command].split()]
    inputs = files_in(*(word for word in CASES[command].split() if word != "out"))
    unchanging = contents(path for path in inputs if path.name != "scores.db")

    code, _, errors = run(*arguments)
    assert code in (0, 3), errors
    assert contents(unchanging) == unchanging
    outputs = files_in("out")
    for path in outputs:
        if is_about_patients(path, ids):
            assert path.stat().st_mode & 0o077 == 0, path

    # Checkpoints have names that no user gives, and `init` keeps what lies beside the site file.
    outputs = [path for path in outputs if "private-work" not in path.parts]
    outputs = [Path("out/site.yaml")] if command == "init" else outputs
    # Each input and each output takes part in a clash, by a symbolic or a hard link.
    turns = range(max(len(inputs), len(outputs)) if inputs and outputs else 0)
    links = Path.symlink_to, Path.hardlink_to
    before = contents(inputs)
    for _, source, out, link in zip(turns, cycle(inputs), cycle(outputs), cycle(links)):
        shutil.rmtree("out")
        out.parent.mkdir(parents=True)
        link(out, source.resolve())
        code, said, errors = run(*arguments)
        assert (code, said) == (1, ""), (source, out)
        assert re.search("also an input|exists, and", errors), (source, out)
        assert [path for path in files_in("out") if path.suffix != ".log"] in ([out], [])
    assert contents(inputs) == before


@pytest.mark.parametrize("group", GROUPS)
def test_help_lists_each_command_under_a_heading_with_its_whole_summary(run, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "80")
    _, said, _ = run(*group.split(), "--help")
    assert max(map(len, said.splitlines())) <= 80
    assert "Commands:" not in said
    for name, command in GROUPS[group].commands.items():
        summary = command.help.partition("\n\n")[0]
        assert f"{name} {summary}" in " ".join(said.split())
        assert f"\n{command.rich_help_panel}:\n" in said
