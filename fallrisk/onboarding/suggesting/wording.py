"""The wording of each concept: what data/wording.yaml says, and what a site's own concepts say."""

import re
from collections import Counter
from functools import cache
from typing import Annotated

from pydantic import BeforeValidator, Field

from fallrisk.concept_maps import DATA, ConceptGraph, guideline_graph
from fallrisk.tables import Settings, normalize_text, read_settings


def phrases(written: str) -> tuple[str, ...]:
    return tuple(filter(None, (phrase.strip() for phrase in written.split(";"))))


Phrases = Annotated[tuple[str, ...], BeforeValidator(phrases)]


class ConceptWording(Settings):
    """The file's opening comment explains each part."""

    says: dict[str, Phrases] = Field(default_factory=dict)
    names: Phrases = ()
    answers: dict[str, Phrases] = Field(default_factory=dict)
    scores: dict[str, dict[str, str]] = Field(default_factory=dict)
    implies: Phrases = ()
    unless: Phrases = ()
    denied: str = ""


class Wording(Settings):
    fillers: Phrases
    deny_before: Phrases
    deny_after: Phrases
    denials: Phrases
    agreements: Phrases
    non_answers: Phrases
    not_findings: Phrases
    not_doses: Phrases
    concepts: dict[str, ConceptWording]


@cache
def wording() -> Wording:
    return read_settings(DATA / "wording.yaml", Wording)


def concept_wordings(graph: ConceptGraph) -> dict[str, ConceptWording]:
    """The file's wording, and for a concept that it lacks, the concept's own words."""
    defining = {
        name: set(re.findall(r"[^\W\d_]{6,}|[가-힣]{2,}", normalize_text(concept.definition)))
        for name, concept in graph.concepts.items()
    }
    uses = Counter(word for words in defining.values() for word in words)
    own = {}
    for name, concept in graph.concepts.items():
        if concept.time is None or name in wording().concepts or name in _guideline_drugs():
            continue
        names = f"{concept.label}; {name}"
        if concept.record_states == ("no", "yes"):
            telling = sorted(word for word in defining[name] if uses[word] == 1)
            entry: dict[str, object] = {"says": {"yes": ";".join([names, *telling])}}
        else:
            entry = {"answers": {state: state for state in concept.states}}
        own[name] = ConceptWording.model_validate(entry | {"names": names})
        for item in concept.scale.items if concept.scale else ():
            item_names = f"{concept.label} {item}; {name} {item}"
            own[f"{name}.{item}"] = ConceptWording.model_validate({"names": item_names})
    return wording().concepts | own


def _guideline_drugs() -> set[str]:
    """These have their wording in the table of drugs."""
    return {name for name, c in guideline_graph().concepts.items() if c.group == "medication"}
