"""Tables about stays: what kind each is, and the settings of transfers and fall reports."""

from typing import Literal

from fallrisk.onboarding.drafting.table import Table, best, only
from fallrisk.onboarding.drafting.text import Ask, Value
from fallrisk.onboarding.drafting.words import words
from fallrisk.tables import normalize_text

Kind = Literal["falls", "transfers", "events"]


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
