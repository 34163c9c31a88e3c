"""Finding phrases in a label, whatever their word order, endings and typing slips."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import Generic, NamedTuple, TypeVar

from rapidfuzz import process
from rapidfuzz.distance import OSA

from fallrisk.tables import normalize_text

Meaning = TypeVar("Meaning")

MOST_WORDS = 60
# How many other words may stand among a phrase's own.
_SLACK = 2
# In a shorter word, one letter's difference is more often another word than a slip.
_SHORTEST_MISSPELT = 8
_OTHER_THAN_KOREAN = r"[^\W\d_가-힣]+|\d+"
_PHRASE_WORD = re.compile(r"[가-힣]+|\*?[^\W\d_가-힣]+\*?|\d+")


class Found(NamedTuple, Generic[Meaning]):
    meaning: Meaning
    # The positions of the phrase's words among the text's.
    places: frozenset[int]


class Lexicon(Generic[Meaning]):
    """Phrases, each with its meanings."""

    def __init__(self, phrases: Iterable[tuple[str, Meaning]], fillers: Iterable[str] = ()) -> None:
        self._fillers = set(fillers)
        self._by_first_word = defaultdict(list)
        known = set()
        for phrase, meaning in phrases:
            if words := self._without_fillers(_PHRASE_WORD.findall(normalize_text(phrase))):
                self._by_first_word[words[0]].append((words, meaning))
                known.update(words)
        self._known = known
        self._long = sorted(w for w in known if len(w) >= _SHORTEST_MISSPELT and w.isalpha())
        # Korean joins words and endings without spaces, so only its known stems are picked out.
        korean = sorted((w for w in known if "가" <= w[0] <= "힣"), key=len, reverse=True)
        self._word = re.compile("|".join([_OTHER_THAN_KOREAN, *korean]))
        self._readings = cache(self._known_as)

    def words(self, text: str) -> list[str]:
        return self._without_fillers(self._word.findall(normalize_text(text)))[:MOST_WORDS]

    def _without_fillers(self, words: list[str]) -> list[str]:
        return [word for word in words if word not in self._fillers]

    def find(self, words: list[str]) -> list[Found[Meaning]]:
        places = defaultdict(list)
        for place, word in enumerate(words):
            for known in self._readings(word):
                places[known].append(place)
        found = []
        for first in list(places):
            for phrase, meaning in self._by_first_word.get(first, ()):
                # A word's last few places are enough, and keep a repetitive text quick.
                for chosen in product(*(places.get(word, [])[-3:] for word in phrase)):
                    distinct = frozenset(chosen)
                    if max(chosen) - min(chosen) - _SLACK < len(phrase) == len(distinct):
                        found.append(Found(meaning, distinct))
        return found

    def _known_as(self, word: str) -> list[str]:
        """The phrases' words that this one may be."""
        whole = [w for w in (word, word.removesuffix("s"), word.removesuffix("es")) if len(w) > 2]
        starts = (f"{word[:n]}*" for n in range(1, len(word) + 1))
        ends = (f"*{word[n:]}" for n in range(len(word)))
        known = [w for w in dict.fromkeys((word, *whole, *starts, *ends)) if w in self._known]
        if known or len(word) < _SHORTEST_MISSPELT:
            return known
        slips = process.extract(word, self._long, scorer=OSA.distance, score_cutoff=1)
        near = {w for w, _, _ in slips if w[0] == word[0]}
        near = near or {w for w in self._long if w.startswith(word)}  # exports cut long names short
        return list(near) if len(near) == 1 else []
