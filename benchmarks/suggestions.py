"""How often the suggester finds the concept of a real label that it was not tuned on.

suggestions_key.csv is model-labelled. It lists, by hash, each held-out label that means something
here, with every concept and state that is right for it. The other held-out labels mean nothing.
"""

from itertools import cycle, islice
from pathlib import Path

import pandas as pd

from benchmarks.common import report, seconds
from benchmarks.labels import real_labels
from fallrisk.concept_maps.graph import guideline_graph
from fallrisk.concept_maps.site_map import SiteMap
from fallrisk.onboarding.suggesting.suggester import Suggester

TIMED_LABELS = 24_000


def judged():
    """The held-out labels, each with the rank of its first right concept, if it has one."""
    labels = real_labels().query("half == 'held_out'")
    key = pd.read_csv(Path(__file__).with_name("suggestions_key.csv"), dtype=str)
    key = dict(zip(key["id"], key["means"].str.split(), strict=True))
    assert set(key) <= set(labels["id"])
    suggester, rows = Suggester(SiteMap(guideline_graph())), []
    for label in labels.itertuples():
        right = dict(meaning.split("=") for meaning in key.get(label.id, ()))
        choices = suggester.suggest(label.label, label.value)
        rank, found = next(
            ((n, choice) for n, choice in enumerate(choices, 1) if choice.concept in right),
            (None, None),
        )
        rows.append(
            {
                "kind": label.kind,
                "relevant": bool(right),
                "suggested": bool(choices),
                "rank": rank,
                "right_state": found is not None and found.state == right[found.concept],
            }
        )
    return pd.DataFrame(rows)


def summary(kind, labels):
    relevant, others = labels[labels["relevant"]], labels[~labels["relevant"]]
    return {
        "labels": kind,
        "relevant": len(relevant),
        "top 1": (relevant["rank"] == 1).mean(),
        "top 3": relevant["rank"].notna().mean(),
        "top 3 with its state": relevant["right_state"].mean(),
        "irrelevant": len(others),
        "given a suggestion": others["suggested"].mean(),
    }


def speed():
    real = real_labels()
    pairs = islice(cycle(zip(real["label"], real["value"], strict=True)), TIMED_LABELS)
    # A number makes each distinct, so that none is answered from memory.
    distinct = [(f"{label} {n}", value) for n, (label, value) in enumerate(pairs)]

    def suggest_all():
        suggester = Suggester(SiteMap(guideline_graph()))
        for label, value in distinct:
            suggester.suggest(label, value)

    return {"labels": TIMED_LABELS, "seconds": seconds(suggest_all)}


if __name__ == "__main__":
    labels = judged()
    report([*(summary(*group) for group in labels.groupby("kind")), summary("all", labels)])
    report([speed()])
