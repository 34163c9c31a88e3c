"""The codes that a site's map does not read, with suggestions, laid out as a map to review."""

import codecs
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fallrisk.answers import Answer, read_answer, read_dose
from fallrisk.concept_maps import ACCEPT, MAP_COLUMNS, NUMBER, Miss, SourceMap, Statement, verbatim
from fallrisk.errors import InputError
from fallrisk.etl import Site
from fallrisk.etl.rows import EVERYTHING, Account, Rows, Source, read_in_parts
from fallrisk.etl.site import STAYS, AnyTable
from fallrisk.etl.sources import Request
from fallrisk.onboarding.suggesting.suggester import Suggester
from fallrisk.onboarding.suggesting.suggestion import Evidence, Suggestion
from fallrisk.tables import (
    Notation,
    as_text,
    check_table_path,
    find_column,
    normalize_text,
    notation_of,
    number,
    read_table,
    replacing,
    write_table,
)

# A code with more values than this holds measurements or free text, not a list of answers.
MOST_VALUES = 60
COLUMNS = (
    *("source", "system", "code", "label", "value", "records", "choice"),
    *("concept", "state", ACCEPT, "why", "to_system", "to_code"),
)
_ROLES = ["system", "code", "label", "value"]
_Maps = Callable[[str], SourceMap]


@dataclass
class Unmapped:
    """A code, with counts of the labels and values of its records that no map line reads."""

    source: str
    system: str
    code: str
    # Whether the map reads some of the code's other values.
    partly_mapped: bool = False
    labels: Counter[str] = field(default_factory=Counter)
    values: Counter[str] = field(default_factory=Counter)


class _Question(NamedTuple):
    value: str
    records: int
    choices: list[Suggestion]
    takes_any_value: bool = False


def review_table(codes: Iterable[Unmapped], suggester: Suggester) -> pd.DataFrame:
    """A row for each choice. Codes that have one come first, and then the most frequent."""
    ranked = []
    for code in codes:
        label = max(filter(None, code.labels), key=code.labels.__getitem__, default="")
        questions = list(_questions(code, label, suggester))
        rows = [row for question in questions for row in _rows(code, label, question)]
        unanswered = not any(question.choices for question in questions)
        ranked.append(((unanswered, -code.values.total(), code.source, code.code), rows))
    ranked.sort(key=lambda entry: entry[0])
    table = pd.DataFrame([row for _, rows in ranked for row in rows], columns=COLUMNS)
    words = [name for name in COLUMNS if name not in ("records", "choice")]
    table[words] = table[words].astype("str").fillna("")
    return table.astype({"records": "int64", "choice": "Int64"})


def _questions(code: Unmapped, label: str, suggester: Suggester) -> Iterator[_Question]:
    """The code as a whole where its values make no difference, and otherwise each value."""

    def choices(value: str) -> list[Suggestion]:
        words, source, system = label or code.code, code.source, code.system
        return suggester.suggest(words, value, source=source, system=system, code=code.code)

    total = code.values.total()
    values = [value for value, _ in code.values.most_common() if value]
    if has_free_text := len(values) > MOST_VALUES:
        found = {"": choices("" if math.isnan(number(values[0])) else values[0])}
    else:
        found = {value: choices(value) for value in values}
        # A line without a value reads every value, so a few blanks are no ground for one.
        found |= {"": choices("")} if 2 * code.values[""] > total else {}

    def is_general(choice: Suggestion) -> bool:
        """Whether a line without a value would do to the code's records what it shows."""
        if choice.by_value or code.partly_mapped:
            return False
        if choice.state == NUMBER or choice.evidence is Evidence.DRUG_OR_SCORE or has_free_text:
            return True
        return all(read_answer(value) is Answer.YES for value in values)

    def needs_a_line(choice: Suggestion, value: str) -> bool:
        if not is_general(choice):
            return True
        is_known = {read_answer(value), read_dose(value)} != {Answer.NOT_UNDERSTOOD}
        return choice.state != NUMBER and not is_known

    general = {c.concept: c for c in filter(is_general, chain.from_iterable(found.values()))}
    own = {v: [c for c in its if needs_a_line(c, v)] for v, its in found.items() if v}
    by_value = bool(own) and (code.partly_mapped or any(own.values()))
    if general or not by_value:
        # Free text, as under "Pain location", shows the finding whatever it says.
        are_findings = [
            c.state != NUMBER and c.evidence <= Evidence.LABEL for c in general.values()
        ]
        takes_any = has_free_text and bool(general) and all(are_findings)
        yield _Question("", total, list(general.values()), takes_any)
    elif not code.partly_mapped and (blank := [c for c in found.get("", ()) if not c.by_value]):
        yield _Question("", code.values[""], blank)
    for value in own if by_value else ():
        if own[value] or not found[value]:
            yield _Question(value, code.values[value], own[value])


def _rows(code: Unmapped, label: str, question: _Question) -> Iterator[dict[str, object]]:
    row: dict[str, object] = {
        "source": code.source,
        "system": code.system,
        "code": verbatim(code.code),
        "label": "" if normalize_text(label) == normalize_text(code.code) else label,
        "value": "*" if question.takes_any_value else verbatim(question.value),
        "records": question.records,
    }
    if not question.choices:
        advice = "with no line, it leaves its code's concepts unknown; give one, or `ignore`"
        yield row | {"why": advice if question.value else ""}
    for position, choice in enumerate(question.choices, 1):
        why = choice.why + ("" if choice.state else "; choose the state")
        yield row | {
            "choice": position,
            "concept": choice.concept,
            "state": choice.state,
            "why": why,
        }


def check_review_path(path: Path, encoding: str) -> None:
    """Refuse to write over anything but suggestions that nobody has begun to review."""
    check_table_path(path)
    if not path.is_file() or not path.stat().st_size:
        return
    table = read_table(path, MAP_COLUMNS, encoding=encoding)
    accept = find_column(table, ACCEPT)
    if accept is None or len(as_text(table[accept]).dropna()):
        raise InputError(
            f"{path} holds work that would be lost. Choose another name, and list this file under "
            "`maps` if it is a finished review."
        )


def write_review(table: pd.DataFrame, path: Path, encoding: str) -> None:
    """Write text in the encoding that the site's maps are read in."""
    with replacing(path, private=True) as scratch:
        write_table(table, scratch, private=True)
        if path.suffix.lower() in (".csv", ".tsv"):
            # Without a byte-order mark, Excel takes UTF-8 for the local encoding.
            marked = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            try:
                scratch.write_bytes(scratch.read_bytes().decode().encode(marked))
            except UnicodeEncodeError:
                raise InputError(f"{path}: some labels are not {encoding}. Use .xlsx.") from None


def unmapped_codes(site: Site) -> Iterator[Unmapped]:
    """Every row that `keep` leaves in counts, whatever its stay and time."""
    tables: dict[str, AnyTable] = {STAYS: site.settings.stays} if site.settings.stays.facts else {}
    for name, table in {**tables, **site.settings.events}.items():
        maps = cache(partial(site.source_map, name))
        source = Source(site, table, "records", name, EVERYTHING, Request())
        counts = pd.concat(read_in_parts(source, Account(), partial(_unread, maps)))
        declared = "" if name == STAYS else next(iter(site.settings.events[name].system), "")
        yield from _gathered(name, declared, counts, maps)


def _unread(maps: _Maps, rows: Rows) -> pd.DataFrame:
    """How often a part has each code and value that no line reads."""
    counts = _counted(rows)
    cells = rows.text("value").categories
    notation = notation_of(rows.cells("value"), cells) if rows.has("value") else Notation.UNSHOWN

    def is_unread(system: str, code: str, label: str, value: str) -> bool:
        if maps(system).kind(code) < 0:
            return True
        text = normalize_text(value)
        names = normalize_text(code), normalize_text(label)
        is_an_echo = text in names and any(map(str.isalpha, text))
        if is_an_echo and maps(system).interpret(code, Statement()).said:
            return False
        return maps(system).interpret(code, Statement(text, notation=notation)).miss is Miss.VALUE

    unread = [is_unread(*cells) for cells in counts[_ROLES].to_numpy()]
    counts = counts.loc[unread]
    # Measurements and free text have no end of values. The rare ones are only counted.
    counts["turn"] = counts.groupby(["system", "code", "value"], sort=False).ngroup()
    rank = counts.groupby(["system", "code"])["turn"].rank(method="dense")
    counts["value"] = counts["value"].where(rank <= 2 * MOST_VALUES, "")
    return counts.groupby(_ROLES, as_index=False)[["records"]].sum()


def _counted(rows: Rows) -> pd.DataFrame:
    """A part's distinct codes and values, the commonest first."""
    if rows.source.name == STAYS:
        facts = {name: as_text(rows.column(name)) for name in rows.source.site.settings.stays.facts}
        cells = pd.DataFrame(facts)[rows.kept].melt(var_name="code").dropna()
        cells = cells.assign(system="", label="")
    else:
        cells = pd.DataFrame({role: rows.text(role) for role in _ROLES})[rows.kept]
    counts = cells.groupby(_ROLES, observed=True, dropna=False).size().reset_index(name="records")
    counts[_ROLES] = counts[_ROLES].astype(object).fillna("")
    return counts[counts["code"] != ""].sort_values("records", ascending=False, kind="stable")


def _gathered(source: str, declared: str, counts: pd.DataFrame, maps: _Maps) -> list[Unmapped]:
    """Spellings that a map cannot tell apart are counted as the commonest of them."""
    codes: dict[tuple[str, str], Unmapped] = {}
    spellings: dict[tuple[str, str, str], str] = {}
    counts = counts.sort_values("records", ascending=False, kind="stable")
    for system, code, label, value, records in counts.to_numpy():
        if (key := (normalize_text(system), normalize_text(code))) not in codes:
            codes[key] = Unmapped(source, system or declared, code, maps(system).knows(code))
        codes[key].labels[label] += records
        codes[key].values[spellings.setdefault((*key, normalize_text(value)), value)] += records
    return list(codes.values())
