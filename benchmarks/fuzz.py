"""Damaged files of every kind that fallrisk parses, under a cap on memory and time.

    python -m benchmarks.fuzz [INPUTS_OF_EACH_KIND] [SEED] [KIND ...]

An input must be read and then used, or be refused with an InputError. Anything else is a fault, and
its input is kept. A seed always gives the same inputs.
"""

import json
import multiprocessing
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import fallrisk
from benchmarks.common import report
from fallrisk import InputError, bn, regression
from fallrisk.regression.formulas.design import learn_cases

MOST_GIGABYTES, MOST_CPU_SECONDS = 4, 10
SITE = Path(__file__).parents[1] / "tests/formats/version-1"
MORNING = "2015-03-10 07:05"
FORMULA = "y ~ cr(age, df=3) + C(sex, ref='M') * I(age > 70) + cut(log(`age`), [3.5, 4]):sex"
FHIR_SITE = """\
name: FHIR
time_zone: UTC
export: {standard: fhir, path: .}
stays: {view: stays}
transfers: {view: transfers}
events:
  results: {view: observation}
  conditions: {view: condition}
  procedures: {view: procedure}
  doses: {view: medication_administration}
  orders: {view: medication_request}
"""
WORDS = [
    *("", " ", "0", "-1", "1e308", "1e-320", "1e999", "NaN", "9" * 30, "9" * 5000, "x" * 5000),
    *(
        "\0",
        "\n",
        "낙상",
        "²",
        "٣",
        "İ",
        "~absent",
        "a**",
        "0001-01-01",
        "9999-12-31",
        "99999d",
        "0m",
    ),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "24:00", "fall", "hex", "utf-16"),
    *"()[]{}<>\"'`\\*.,;:|&%#=^-",
]
VALUES = [*WORDS, None, True, 0, -1, 0.5, 1e308, 1e-320, 10**30, [], {}, [[]], [None], {"a": []}]

_RANDOM = np.random.default_rng(0)
PATIENTS = pd.DataFrame(
    {
        "y": _RANDOM.integers(2, size=60),
        "age": _RANDOM.uniform(20, 95, 60),
        "sex": _RANDOM.choice(["F", "M"], 60),
    }
)


def _score(path):
    scores = fallrisk.score(path.parent, path.with_name("site.model"), MORNING)
    return scores["risk"][scores["no_score"] == ""]


def _query(path):
    return bn.posterior(bn.load(path))["probability"]


def _regress(path):
    found = regression.load(path).predict(PATIENTS)
    return found["risk"][found["reason"].isna()]


def _design(path):
    learn_cases(PATIENTS, path.read_text(encoding="utf-8", errors="replace"))


def _build(path):
    fallrisk.windows(path.parent)


# The files of each kind, and what a user does with one.
KINDS = {
    "site": ("site.yaml", _score),
    "map": ("map.csv", _score),
    "protocol": ("protocol.csv", _score),
    "model": ("site.model", _score),
    **{suffix: (f"*.{suffix}", _query) for suffix in ("dne", "bif", "xdsl", "net")},
    "formula": ("formula.txt", _design),
    "regression": ("regression.json", _regress),
    "fhir": ("fhir/*.ndjson", _build),
}


def write_samples(folder):
    """A sound file of every kind. The capped process has no need of what this imports."""
    from tests.bn.exchange.examples import TEXTS
    from tests.bn.exchange.test_genie import noisy_max
    from tests.etl.standards import test_fhir as fhir

    shutil.copytree(SITE, folder)
    learned = bn.fit(pd.DataFrame({"parent": ["sex"], "child": ["y"]}), PATIENTS)
    for suffix, text in (TEXTS | {".xdsl": noisy_max()}).items():
        (folder / f"typed{suffix}").write_text(text)
        bn.save(learned, folder / f"written{suffix}")
    (folder / "formula.txt").write_text(FORMULA)
    fitted = regression.fit(PATIENTS, "y ~ cr(age, 2) + sex", regression.Settings(draws=500))
    regression.save(fitted, folder / "regression.json")
    (folder / "fhir").mkdir()
    (folder / "fhir/site.yaml").write_text(FHIR_SITE)
    for one in (
        {"resourceType": "Patient", "id": "p1", "birthDate": "1940-02-03", "gender": "male"},
        fhir.encounter(),
        fhir.observation(valueQuantity={"value": 1}, issued=fhir.at(2, 12), **fhir.saved(2, 12)),
        fhir.condition(abatementDateTime=fhir.at(3, 12)),
        fhir.procedure(),
        fhir.dose(),
        fhir.order(dosageInstruction=fhir.bounded(fhir.at(1, 12), fhir.at(2, 12))),
    ):
        (folder / f"fhir/{one['resourceType']}.ndjson").write_text(json.dumps(one))


def damaged(path, chance):
    """Most damage to JSON and YAML keeps their syntax, so that it gets past the library."""
    text = path.read_text(encoding="utf-8")
    if path.suffix in (".model", ".json", ".ndjson") and chance.random() < 0.85:
        return json.dumps(_with_a_part_changed(json.loads(text), chance)).encode()
    if path.suffix == ".yaml" and chance.random() < 0.7:
        return yaml.dump(_with_a_part_changed(yaml.load(text, yaml.BaseLoader), chance)).encode()
    for _ in range(chance.choice([1, 1, 2, 4])):
        text = _with_a_token_changed(text, chance)
    content = bytearray(text.encode())
    if content and chance.random() < 0.05:
        content[chance.randrange(len(content))] = chance.randrange(256)
    return bytes(content)


def _with_a_part_changed(tree, chance):
    if not (isinstance(tree, dict | list) and tree) or chance.random() < 0.04:
        return chance.choice(VALUES)
    keys = list(tree) if isinstance(tree, dict) else range(len(tree))
    key, other = chance.choice(keys), chance.choice(keys)
    match chance.randrange(16):
        case 0:
            del tree[key]
        case 1:
            tree[key] = tree[other]
        case 2 if isinstance(tree, list):
            tree += [tree[key]] * chance.choice([1, 50])
        case 2:
            tree[chance.choice(WORDS)] = tree.pop(key)
        case _:
            tree[key] = _with_a_part_changed(tree[key], chance)
    return tree


def _with_a_token_changed(text, chance):
    tokens = re.findall(r"[\w.]+|\s+|.", text) or [""]
    at = chance.randrange(len(tokens))
    span = slice(at, at + chance.choice([1, 1, 2, 5, 20]))
    match chance.randrange(10):
        case 0:
            del tokens[span]
        case 1:
            tokens[span] *= chance.choice([2, 2, 70, 5000]) if len(text) < 10_000 else 2
        case 2:
            del tokens[at:]
        case 3:
            tokens.insert(at, chance.choice(WORDS))
        case _:
            words = [n for n, token in enumerate(tokens) if token[:1].isalnum()] or [at]
            tokens[chance.choice(words)] = chance.choice(
                [tokens[chance.choice(words)], *chance.sample(WORDS, 1)]
            )
    return "".join(tokens)


def _cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_GIGABYTES * 2**30,) * 2)


def _attempt(kind, path, seconds):
    """In the capped process, which the timer ends even in the midst of compiled code."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    start = time.process_time()
    try:
        found = KINDS[kind][1](path)
        outcome = "read" if found is None or found.between(0, 1 + 1e-9).all() else "no probability"
    except InputError:
        outcome = "refused"
    except Exception as error:
        ours = [f for f in traceback.extract_tb(error.__traceback__) if "/fallrisk/" in f.filename]
        where = f"{ours[-1].filename.rpartition('/fallrisk/')[2]}:{ours[-1].lineno}"
        outcome = f"{type(error).__name__} at {where}"
    signal.setitimer(signal.ITIMER_PROF, 0)
    return outcome, time.process_time() - start


def fuzz(folder, inputs, seed=0, kinds=KINDS):
    """A row for each input. Those that are faults are kept in the folder."""
    write_samples(samples := folder / "samples")
    rows, child = [], None
    try:
        for kind in kinds:
            print(f"Damaging {kind} files", file=sys.stderr)
            paths, is_warm = sorted(samples.glob(KINDS[kind][0])), False
            for number in range(inputs):
                child = child or ProcessPoolExecutor(
                    1, multiprocessing.get_context("spawn"), _cap_memory
                )
                if not is_warm:  # imports and compiling are not the input's doing
                    outcome, _ = child.submit(_attempt, kind, paths[0], 0).result()
                    assert outcome == "read", f"the sound {kind} sample: {outcome}"
                    is_warm = True
                chance = random.Random(f"{seed} {kind} {number}")
                sound = (path := chance.choice(paths)).read_bytes()
                path.write_bytes(damaged(path, chance))
                try:
                    outcome, seconds = child.submit(_attempt, kind, path, MOST_CPU_SECONDS).result()
                except BrokenProcessPool:
                    outcome, seconds, child, is_warm = (
                        "out of time, or crashed",
                        np.nan,
                        None,
                        False,
                    )
                if outcome not in ("read", "refused"):
                    shutil.copy(path, folder / f"{kind}-{number}-{path.name}")
                path.write_bytes(sound)
                rows.append((kind, number, outcome, seconds))
    finally:
        if child:
            child.shutdown()
    return pd.DataFrame(rows, columns=["kind", "number", "outcome", "seconds"])


def main(inputs=200, seed=0, *kinds):
    folder = Path(tempfile.mkdtemp(prefix="fallrisk-fuzz-"))
    tried = fuzz(folder, int(inputs), int(seed), kinds or KINDS)
    is_fault = ~tried["outcome"].isin(["read", "refused"])
    report(
        {"kind": kind, "inputs": len(rows)}
        | {name: Counter(rows["outcome"])[name] for name in ("read", "refused")}
        | {"faults": is_fault[rows.index].sum(), "most CPU seconds": rows["seconds"].max()}
        for kind, rows in tried.groupby("kind", sort=False)
    )
    if is_fault.any():
        report(tried[is_fault].drop_duplicates(["kind", "outcome"]))
        sys.exit(f"The faults' inputs are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
