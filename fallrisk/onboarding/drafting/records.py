"""Tables about stays: what kind each is, and the settings of transfers, falls and coded records."""

from typing import Literal

import pandas as pd

from fallrisk.answers import AFFIRMATIONS, NEGATIONS, NOT_DONE
from fallrisk.concept_maps import is_a_unit, unit_key
from fallrisk.onboarding.drafting.columns import Column, strength, words
from fallrisk.onboarding.drafting.table import Table, best, names, only
from fallrisk.onboarding.drafting.text import Ask, Guess, Value
from fallrisk.tables import normalize_text

Kind = Literal["falls", "transfers", "events"]
WHICH_COUNT = "Which values mean that a row counts, such as a dose given?"
_ANSWERS = (*NEGATIONS, *NOT_DONE, *AFFIRMATIONS)


def kind_of(table: Table) -> Kind:
    if not table.times:
        return "events"
    is_named = any(table.says(word) or best(table.times, word) for word in ("falls", "incidents"))
    if is_named and not table.says("not_falls"):
        return "falls"
    has_only_places = all(c.says("ward", "department", "id", "kind") for c in table.others)
    if best(table.others, "ward") and (table.says("transfers") or has_only_places):
        return "transfers"
    return "events"


def give_times(table: Table, *optional: str) -> None:
    """Give `time`, `recorded`, and those of `stop` and `retracted` that the table may have."""
    empty = [column for column in table.free if not column.filled]
    retracted = best(table.times, "retracted")
    times = [column for column in table.times if column is not retracted]
    if not times:
        return
    actual = [c for c in times if not c.says("recorded", "stop", "planned", "born")]
    starts = actual or [c for c in times if not c.says("recorded")] or times
    first = [c for c in starts if all(other.follows(c) for other in starts if other is not c)]
    time = only([column for column in starts if column.says("time")] or first)
    table.need("time", time, "the time at which it happened", starts)
    rest = [column for column in times if column is not time]
    if recorded := best(rest, "recorded", "stop"):
        table.give("recorded", recorded)
    elif time and (
        later := [c for c in rest if c in actual and c.filled > 0.9 and c.follows(time)]
    ):
        table.give("recorded", later[0], f"as it follows {time.name}")
    if "stop" in optional:
        table.give("stop", best((c for c in table.times if c in rest), "stop", "planned"))
    if "retracted" in optional:
        rare = [c for c in table.times if c in actual and c.filled < 0.2]
        if retracted:
            table.give("retracted", retracted)
        elif unclear := best(empty, "retracted") or next(iter(rare), None):
            table.confirm("retracted", unclear, "Is this the time at which a row was withdrawn?")


def draft_transfers(table: Table) -> None:
    give_times(table)
    wards = [column for column in table.others if column.says("ward")]
    entered = [column for column in wards if not column.says("left")]
    table.need("ward", only(entered), "the ward moved to", wards)
    table.give("department", best(table.others, "department", "left"))
    table.ask_what_to_keep("Which values mean that the move took place?", "status")


def draft_falls(table: Table, stays: Table) -> None:
    are_falls = table.says("falls") or best(table.times, "falls")
    give_times(table, "retracted")
    if injury := best((column for column in table.others if column.has_few_values), "injury"):
        table.give("injury", injury)
        known = {word: level for level, said in words().injuries.items() for word in said}
        shown = injury.repeated_values()
        levels: dict[str, Value] = {
            value: known.get(normalize_text(value))
            or Ask(f"Which is it: {', '.join(words().injuries)}?")
            for value in sorted(injury.values)
            if normalize_text(value) not in words().injuries
            and (normalize_text(value) in known or value in shown)
        }
        table.settings |= {"injury_levels": levels} if levels else {}
    table.ask_what_to_keep("Which values mean that a patient fell?", "status", "kind")
    if time := table.roles.get("time"):
        is_doubtful = not are_falls or table.sample.rows > stays.sample.rows / 2
        if is_doubtful or time.says("recorded"):
            table.free.append(time)
            question = "Is each row that is kept a fall, and this the time of the fall itself?"
            table.confirm("time", time, question, "name that time, or remove this table")


def draft_events(table: Table) -> str:
    """Returns why the table cannot be a source, if it cannot."""
    give_times(table, "stop", "retracted")
    if "time" not in table.columns and "stay" not in table.columns:
        return "it has neither a stay's id nor a time"
    table.ask_what_to_keep(WHICH_COUNT, "retracted")
    table.give("code", code := _code(table))
    if table.says("drugs"):
        table.ask_what_to_keep(WHICH_COUNT, "status", "kind", "outcome")
    elif code:  # in a flowsheet, a column such as `mental_status` is an item
        table.ask_what_to_keep(WHICH_COUNT, "status")
    if code:
        _give_details(table, code)
        _name_system(table, code)
    elif items := _items(table):
        table.free = [column for column in table.free if column not in items]
        table.settings["wide"] = Guess([c.name for c in items], "a column for each item")
    else:
        return "no column holds codes or items"
    _ask_when_known(table)
    return ""


def _items(table: Table) -> list[Column]:
    return [c for c in table.others if not c.is_prose and not c.says("id", "ward", "department")]


def _code(table: Table) -> Column | None:
    def rank(column: Column) -> tuple[bool, bool, bool, int]:
        is_standard = any(_is_named(column.name, system) for system in words().systems)
        return is_standard, not column.says("label"), not column.says("kind"), column.says("code")

    possible = [
        column
        for column in table.others
        if column.filled > 0.8
        and column.shaped(r"\d\d?([.,]\d+)?") < 1
        and column.among(_ANSWERS) < 0.5
        if not column.says("ward", "department", "system", "status", "stay", "patient")
    ]
    if named := [column for column in possible if column.says("code") or rank(column)[0]]:
        return max(named, key=rank)
    unnamed = [
        c for c in _items(table) if c in possible and not c.is_number and not c.says("value")
    ]
    is_long = len(_items(table)) == 1 or (len(_items(table)) == 2 and best(table.others, "value"))
    return unnamed[0] if len(unnamed) == 1 and is_long else None


def _give_details(table: Table, code: Column) -> None:
    table.give("system", best((c for c in table.others if c.has_few_values), "system"))
    labels = [c for c in table.others if c.says("label") and _repeats(code, c) == _repeats(code)]
    table.give("label", next(iter(labels), None))
    table.give("negated", best((c for c in table.others if c.among(_ANSWERS) == 1), "negated"))
    # Without its value, a record of "confused: no" would read as confusion.
    unread = _items(table)
    if table.says("drugs") or table.says("diagnoses"):
        unread = [c for c in unread if c.among(_ANSWERS) > 0.9 and not c.is_number]
    values = [column for column in unread if column.says("value")]
    if len(values) == 1:
        table.give("value", values[0])
        table.give("unit", next(filter(_holds_units, table.others), None))
    elif unread:
        table.columns["value"] = Ask(
            f"Does one of these hold each code's value or answer: {names(values or unread)}? "
            "If so, name it. If not, remove this line."
        )
    if (time := table.roles.get("time")) and (recorded := table.roles.get("recorded")):
        for key in [column for column in table.others if column.says("id") and column.filled == 1]:
            if _repeats(key, recorded) < _repeats(key, code, time) == _repeats(key):
                table.confirm("id", key, "Does a later row with the same id correct the earlier?")
                break


def _holds_units(column: Column) -> bool:
    """Its name does not tell, since a column called `unit` is as often the ward."""
    cells = column.cells.dropna().astype("str")
    cells = cells[cells != ""]
    units = [cell for cell in cells.unique() if unit_key(cell) and is_a_unit(cell)]
    return any(len(unit) > 1 for unit in units) and cells.isin(units).mean() > 0.5


def _repeats(*columns: Column) -> int:
    """How many rows repeat an earlier one in all of these columns."""
    return int(pd.concat([column.cells for column in columns], axis=1).duplicated().sum())


def _is_named(name: str, system: str) -> bool:
    return bool(strength(name, words().systems[system].names))


def _name_system(table: Table, code: Column) -> None:
    """A system's starter map would misread local codes, so a shape alone is seldom enough."""
    if "system" in table.roles:
        return
    systems = words().systems
    shares = {name: code.shaped(system.shape) for name, system in systems.items()}
    named = [n for text in (code.name, table.sample.name) for n in systems if _is_named(text, n)]
    # Digits alone could be anything.
    shaped = [name for name in systems if shares[name] >= 0.75 and code.shaped(r"\d+") < 0.5]
    if name := next(iter(named + shaped), None):
        sign = f"{shares[name]:.0%} of its codes have that shape"
        is_plain = shares[name] >= 0.75 and (named or systems[name].telling)
        question = f"Is the system {name}? {sign}. If so, write that. If not, remove this line."
        table.settings["system"] = Guess(name, sign) if is_plain else Ask(question)
        return
    padded = code.values[code.values.str.startswith("0")]
    width = max(map(len, code.values))
    is_distinct = code.values.str.zfill(width).is_unique
    if code.shaped(r"\d{1,40}") == 1 and set(map(len, padded)) == {width} and is_distinct:
        table.settings["code_width"] = Guess(str(width), "restores zeros that a spreadsheet drops")


def _ask_when_known(table: Table) -> None:
    code = table.roles.get("code")
    is_nursing = code and _is_named(code.name, "NANDA-I")
    says_diagnoses = table.says("diagnoses") or (code and code.says("diagnoses"))
    are_diagnoses = says_diagnoses and not is_nursing
    if table.says("last") and are_diagnoses:
        table.settings["known_at"] = Guess("discharge", "by its name; never an input in its stay")
    elif "time" not in table.columns:
        table.settings["known_at"] = Ask(
            "These rows have no time. Write admission only if every one is known by then. "
            "Otherwise write discharge."
        )
    elif are_diagnoses:
        table.settings["known_at"] = Ask(
            "Are any of the diagnoses that are kept coded at discharge, and dated earlier? If so, "
            "write discharge. If not, remove this line."
        )
