"""The words for yes, for no, and for no answer.

The lists are model-labelled, and no clinician has reviewed them. A word belongs here only if it
means the same under any question and in each of these languages. So `normal`, `WDL`, `stopped`,
`other` and `x` (a tick in English, and no in Korean) are left for a site's map to explain.
"""

import re
import unicodedata
from collections.abc import Collection
from enum import Enum, auto
from functools import lru_cache


def _words(**by_language: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(w.strip() for ws in by_language.values() for w in ws.split(";")))


# In a setting, or in a column of flags. Compare them with text that is normalized.
YES = ("yes", "y", "true", "t", "1")
NO = ("no", "n", "false", "f", "0")

# The rest are the values of records. Compare them by `answer_key`.
AFFIRMATIONS = YES + _words(
    english="""present; positive; pos; detected; observed; noted; reported; confirmed; checked;
        +; (+); ✓; ✔; on; in place; in use; in situ; active; activated; applied; done; performed;
        completed; provided; given; administered; taken; started; initiated; continued; maintained;
        mild; slight; moderate; severe""",
    korean="있음; 있다; 예; 네; 유; 양성; 시행; 시행함; 적용; 적용함; 사용; 투여; 투약; 완료",
    dutch="ja; aanwezig; positief; aan; gegeven; toegediend; uitgevoerd; licht; matig; ernstig",
    spanish="""sí; presente; positivo; positiva; detectado; activado; activada; administrado;
        administrada; realizado; leve; moderado; moderada; grave; severo; severa""",
    german="""vorhanden; positiv; nachgewiesen; wahr; gegeben; verabreicht; durchgeführt; leicht;
        mäßig; schwer""",
    french="""oui; présent; présente; positif; détecté; vrai; activé; activée; en place; administré;
        donné; fait; léger; légère; modéré; modérée; sévère""",
    # Yes, Present, Positive and Detected.
    loinc="LA33-6; LA9633-4; LA6576-8; LA11882-0",
)
# These affirm a drug or a procedure. Of a finding, they may say only that somebody looked.
DONE = _words(
    english="done; performed; completed; checked",
    korean="시행; 시행함; 완료",
    others="uitgevoerd; realizado; durchgeführt; fait",
)
# A source may list its own in the place of these.
NEGATIONS = NO + _words(
    english="""none; nil; never; absent; negative; neg; denies; denied; not present; not detected;
        undetected; not observed; not noted; definitely not present; known absent; ruled out;
        resolved; unchecked; (-); off; not in use; not used; not in place; not applied; inactive;
        removed; discontinued""",
    korean="없음; 없다; 아니오; 아니요; 아님; 무; 음성; 미적용; 미사용; 제거; 해제",
    dutch="nee; neen; geen; afwezig; niet aanwezig; negatief; onwaar; uit; verwijderd",
    spanish="""ausente; ninguno; ninguna; negativo; negativa; niega; no presenta; no presente;
        no detectado; falso; apagado; apagada; desactivado; desactivada; retirado; retirada""",
    german="""nein; kein; keine; nicht vorhanden; negativ; nicht nachgewiesen; verneint; falsch;
        aus; entfernt; abgesetzt""",
    french="""non; absente; aucun; aucune; néant; négatif; non détecté; faux; désactivé; désactivée;
        retiré; retirée""",
    loinc="LA32-8",  # No
)
# These deny a drug or a precaution. Of a finding, they say only that nobody looked.
NOT_DONE = _words(
    english="""not given; not administered; not taken; not done; not performed; not indicated;
        not required; not needed; refused; patient refused; declined; patient declined; held;
        withheld; omitted; missed; cancelled; canceled""",
    korean="거부; 거절; 안함; 미시행; 미투여; 보류; 취소",
    dutch="geweigerd; niet gegeven; niet toegediend; niet uitgevoerd",
    spanish="rechazado; rechazada; rechaza; no administrado; no administrada; no realizado",
    german="abgelehnt; verweigert; nicht gegeben; nicht verabreicht; nicht durchgeführt",
    french="refusé; refusée; refus; non administré; non donné; non fait",
)
NON_ANSWERS = _words(
    english="""unable to assess; unable to score; uta; not assessed; not evaluated; not asked;
        not recorded; not documented; not tested; unknown; not known; n/a; not applicable;
        not available; deferred; pending; null; ?; -; --""",
    korean="모름; 미상; 확인불가; 확인 불가; 평가불가; 평가 불가; 측정불가; 해당없음; 해당 없음",
    dutch="onbekend; nvt; n.v.t.; niet van toepassing; niet beoordeeld; niet te beoordelen",
    spanish="desconocido; desconocida; no aplica; no valorable; no valorado; no evaluado; ns/nc",
    german="""unbekannt; k.a.; keine angabe; nicht beurteilbar; nicht erhoben; nicht zutreffend;
        entfällt""",
    french="inconnu; inconnue; non évalué; non évaluable; non applicable; sans objet; nsp",
    # HL7's null flavours. Those for a value that exists, such as OTH, are not understood.
    hl7="""NI; no information; UNK; ASKU; asked but unknown; NASK; NAV; temporarily unavailable;
        NAVU; NA; MSK; masked; asked-unknown; temp-unknown; not-asked; asked-declined""",
)
# All that may stand beside the numbers of a dose: units, forms, routes and times.
_DOSE_WORDS = _words(
    units="""mg; g; mcg; ug; μg; ng; kg; ml; cc; l; meq; mmol; u; iu; ie; ui; unit; units; gram;
        grams; milligram; milligrams; microgram; micrograms; h; hr; hour; min; day; d; x; per""",
    forms="""tab; tabs; tablet; tablets; t; cap; caps; capsule; capsules; c; amp; ampoule; ampule;
        vial; vials; patch; patches; drop; drops; gtt; puff; puffs; spray; supp; dose; doses; ea;
        each; bag; syringe; sachet; 정; 알; 캡슐; 앰플; 바이알; 포; 개; 회; 매; tabl; tbl; tablette;
        tabletten; stuk; stuks; kapsel; tropfen; comp; comprimido; comprimidos; gotas; cp;
        comprimé; comprimés; gélule; gélules; gouttes""",
    routes="po; oral; iv; ivp; im; sc; sq; subq; sl; pr; ng; td; bolus",
    times="once; daily; prn; stat; od; qd; bd; bid; tds; tid; qds; qid; hs; qhs; nocte; mane; q",
)
_DOSE_TOKEN = re.compile(r"\d+|[^\W\d]+|[^\s.,/⁄()%×-]")  # noqa: RUF001


class Answer(Enum):
    YES = auto()
    NO = auto()
    NOT_DONE = auto()
    NONE = auto()  # such as "not assessed"
    NOT_UNDERSTOOD = auto()


@lru_cache(4096)
def answer_key(text: str) -> str:
    """Text without its case, accents, spacing or final full stop. 1.0 is 1, and 0.00 is 0."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    plain = re.sub("[\u0300-\u036f]", "", letters).replace("_", " ")
    return re.sub(r"^(\d+)[.,]0{1,2}$|^(0)[.,]0+$", r"\1\2", " ".join(plain.split())).rstrip(".")


NEGATION_KEYS = frozenset(map(answer_key, NEGATIONS))
DONE_KEYS = frozenset(map(answer_key, DONE))
_DOSE_KEYS = frozenset(map(answer_key, _DOSE_WORDS))
_OTHER_ANSWERS = (
    dict.fromkeys(map(answer_key, AFFIRMATIONS), Answer.YES)
    | dict.fromkeys(map(answer_key, NOT_DONE), Answer.NOT_DONE)
    | dict.fromkeys(map(answer_key, NON_ANSWERS), Answer.NONE)
)


def read_answer(value: str, negations: Collection[str] = NEGATION_KEYS) -> Answer:
    """What a record's value says to the question that its code asks. No value at all is yes."""
    if not value:
        return Answer.YES
    key = answer_key(value)
    return Answer.NO if key in negations else _OTHER_ANSWERS.get(key, Answer.NOT_UNDERSTOOD)


def read_dose(value: str) -> Answer:
    """Yes for `5 mg PO` or `1-2 tabs`, and no for `0 mg`. `5 mg, held` is not understood."""
    key = answer_key(value)
    # In 0-0-1 or 0-2 tabs, a first zero does not say that nothing was given.
    amount = re.match(r"\d*[.,]?\d+( ?- ?\d*[.,]?\d+)*", key)
    if not amount or not all(t.isdigit() or t in _DOSE_KEYS for t in _DOSE_TOKEN.findall(key)):
        return Answer.NOT_UNDERSTOOD
    if not re.search("[1-9]", amount[0]):
        return Answer.NO
    has_a_later_zero = re.search(r"(?:[x×(] ?)0+(?![\d.,])", key)  # noqa: RUF001
    return Answer.NOT_UNDERSTOOD if has_a_later_zero else Answer.YES
