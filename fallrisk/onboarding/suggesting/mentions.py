"""The wording of each concept, where a label or a value mentions it, and whether it is negated."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cache, lru_cache
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field

from fallrisk.concept_maps import DATA, ConceptGraph, guideline_graph
from fallrisk.onboarding.suggesting.words import Found, Lexicon
from fallrisk.settings import Settings, read_settings
from fallrisk.tables import normalize_text

MOST_CHARACTERS = 500
_SENTENCE_END = re.compile(
    r";|\.\s|\bbut\b|\bhowever\b|(?<=없으나)|(?<=있으나)|(?<=있고)|(?<=지만)"
)
# "No pain, nausea or dizziness" denies all three, and "no pain, unsteady" only the first.
_DENIED_LIST = re.compile(r"\b(or|nor|denies)\b")
_CLAUSE_END = re.compile(r",|\bwith\b(?=.*\b(?:no|not)\b)|\band\b(?=.*\b(?:no|not)\b)")
# A heading such as "mental status / pain" only lists what may come under it.
_LISTING = re.compile(r" / | and ")


def phrases(written: str) -> tuple[str, ...]:
    return tuple(filter(None, (phrase.strip() for phrase in written.split(";"))))


Phrases = Annotated[tuple[str, ...], BeforeValidator(phrases)]


class ConceptWording(Settings):
    """The opening comment of wording.yaml explains each part."""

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


class Role(Enum):
    """What a phrase does. These are the parts of data/wording.yaml."""

    SAYS = auto()
    NAMES = auto()
    ANSWERS = auto()
    SCORES = auto()
    IMPLIES = auto()
    UNLESS = auto()
    DENY_BEFORE = auto()
    DENY_AFTER = auto()
    DENIALS = auto()
    AGREEMENTS = auto()
    NON_ANSWERS = auto()
    NOT_FINDINGS = auto()


class Sense(NamedTuple):
    role: Role
    concept: str = ""
    # A state, or the name of a score.
    detail: str = ""


class Mention(NamedTuple):
    role: Role
    concept: str
    detail: str
    words: tuple[str, ...]
    denied: bool
    opens: bool
    # The share of its clause that the phrase takes up.
    share: float


class MentionFinder:
    def __init__(self, concepts: Mapping[str, ConceptWording]) -> None:
        self._lexicon = Lexicon(_senses(concepts), wording().fillers)
        self.mentions = lru_cache(maxsize=4096)(self._mentions)

    def _mentions(self, text: str) -> list[Mention]:
        *headings, last = normalize_text(text[:MOST_CHARACTERS]).split("|")
        text = "|".join([*(part for part in headings if not _LISTING.search(part)), last])
        mentions = []
        for position, clause in enumerate(_clauses(text)):
            words = self._lexicon.words(clause)
            found = self._lexicon.find(words)
            for phrase in found:
                if not any(_subsumes(other, phrase) for other in found):
                    mentions.append(
                        Mention(
                            *phrase.meaning,
                            words=tuple(words[place] for place in sorted(phrase.places)),
                            denied=any(_denies(cue, phrase, len(words)) for cue in found),
                            opens=position == 0 and 0 in phrase.places,
                            share=len(phrase.places) / len(words),
                        )
                    )
        return mentions


def _clauses(text: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(text):
        yield from [sentence] if _DENIED_LIST.search(sentence) else _CLAUSE_END.split(sentence)


def _subsumes(longer: Found[Sense], shorter: Found[Sense]) -> bool:
    """A phrase within a longer one of its kind has no say: "walks" in "walks occasionally"."""
    outer, inner = longer.meaning, shorter.meaning
    if not shorter.places < longer.places:
        return False
    if outer.role == inner.role:
        return inner.concept in (outer.concept, outer.concept.partition(".")[0])
    return inner.concept == outer.concept and (outer.role, inner.role) == (Role.SAYS, Role.ANSWERS)


def _denies(cue: Found[Sense], phrase: Found[Sense], length: int) -> bool:
    if cue.places & phrase.places:
        return False
    if min(cue.places) < max(phrase.places):
        return cue.meaning.role is Role.DENY_BEFORE
    # "Dizziness: no" and "pain not present", but not "pain not relieved by rest".
    closes = cue.meaning.role is Role.DENIALS and length - 1 in cue.places
    return closes or cue.meaning.role is Role.DENY_AFTER


def _senses(concepts: Mapping[str, ConceptWording]) -> Iterator[tuple[str, Sense]]:
    for role in Role:
        part = role.name.lower()
        yield from ((phrase, Sense(role)) for phrase in getattr(wording(), part, ()))
    for name, own in concepts.items():
        for role, by_state in ((Role.SAYS, own.says), (Role.ANSWERS, own.answers)):
            for state, phrases in by_state.items():
                yield from ((phrase, Sense(role, name, state)) for phrase in phrases)
        for role, phrases in (
            (Role.NAMES, own.names),
            (Role.IMPLIES, own.implies),
            (Role.UNLESS, own.unless),
        ):
            yield from ((phrase, Sense(role, name)) for phrase in phrases)
        yield from ((score, Sense(Role.SCORES, name, score)) for score in own.scores)
