"""The table of stays, and the columns by which other tables point to it."""

from fallrisk.onboarding.drafting.columns import Column, says
from fallrisk.onboarding.drafting.samples import SAMPLED_ROWS, Sample
from fallrisk.onboarding.drafting.table import Table, best, only
from fallrisk.onboarding.drafting.text import Guess
from fallrisk.tables import normalize_text


def find_stays(samples: list[Sample]) -> Table | None:
    """The table with a key and a span of time that is named, and pointed to, most like stays."""

    def likeness(sample: Sample, key: Column) -> tuple[float, int]:
        times = [column for column in sample.columns if column.is_time]
        signs: list[object] = [
            says(sample.name, "stays"),
            key.says("stay"),
            not key.says("patient"),
        ]
        signs += [best(times, "admitted"), best(times, "discharged")]
        pointing = sum(any(_points_to(c, key) for c in other.columns) for other in samples)
        return sum(map(bool, signs)) + 2 * pointing / len(samples), key.says("id")

    keys = [
        (sample, key)
        for sample in samples
        if best(sample.columns, "discharged") or says(sample.name, "stays")
        if any(column.is_time for column in sample.columns)
        for key in sample.columns
        if key.is_key and not key.says("personal") and key.shaped(r"\S+") > 0.9
        if says(sample.name, "stays") or key.says("stay")
    ]
    if not keys:
        return None
    sample, key = max(keys, key=lambda pair: likeness(*pair))
    table = Table(sample)
    if key.says("patient") > key.says("stay"):
        table.confirm("stay", key, "Does this column tell stays apart?", "name one that does")
    else:
        table.give("stay", key, "differs in each row")
    ids = [c for c in table.others if len(c.values) > sample.rows / 20 and c.shaped(r"\S+") > 0.9]
    table.need("patient", best(ids, "patient", "age", "sex", "label"), "the patient's id", ids)
    _give_times(table)
    _give_places(table)
    return table


def _give_times(table: Table) -> None:
    table.give("born", best(table.times, "born"))
    for role, plainly in (("admitted", "first"), ("discharged", "last")):
        admitted = table.roles.get("admitted")
        times = [c for c in table.free if (c.is_time or not c.filled) and not c.says("planned")]
        named = [c for c in times if c.says(role) and not (admitted and admitted.follows(c))]
        column = only([c for c in named if c.says(plainly)] or named)
        table.need(role, column, f"the time at which a patient was {role}", times)
    age = best((column for column in table.others if column.is_number), "age", "last")
    if age and "born" not in table.roles:
        table.give("age", age, "taken as years on admission")


def _give_places(table: Table) -> None:
    """A stay's row often holds its last ward, which would tell the future."""
    for role in ("ward", "department"):
        places = [c for c in table.others if c.says(role) and not c.says("last")]
        if first := best(places, "first"):
            table.give(role, first, "on admission, by its name")
        elif place := best(places, role):
            table.confirm(role, place, f"Is this the {role} on admission, not a later one?")


def add_facts(stays: Table, samples: list[Sample]) -> Sample | None:
    """List what is known on admission. Returns the table of patients, if it is joined for that."""
    few = [column for column in stays.others if column.has_few_values]
    facts = [column for column in few if column.says("sex", "urgency") and not column.says("last")]
    stays.free = [column for column in stays.free if column not in facts]
    joined = None
    for sample in samples:
        if sample is not stays.sample and (added := _join(stays, sample)):
            facts += [column for column in added if column.says("sex")]
            joined = sample
            break
    if facts:
        stays.settings["facts"] = Guess([c.name for c in facts], "the map says what they mean")
    return joined


def _join(stays: Table, people: Sample) -> list[Column]:
    """Take birth and sex from a table with a row for each patient. Its ages are of no set time."""
    patient, own = stays.roles.get("patient"), stays.sample
    keys = [column for column in people.columns if column.is_key]
    key = patient and next((c for c in keys if _same_name(c, patient)), best(keys, "patient"))
    key = key or (best(keys, "id") if says(people.name, "patient") else None)
    born = best((column for column in people.columns if column.is_time), "born")
    wanted = {"born": born, "sex": best(people.columns, "sex")}
    added = [column for role, column in wanted.items() if column and not best(own.columns, role)]
    are_files = all(
        set(s.origin) == {"file"} and "*" not in s.origin["file"] for s in (own, people)
    )
    database = own.origin.get("database")
    can_join = are_files or (database and database == people.origin.get("database"))
    if not (patient and key and added and can_join and _overlap(patient, key, people)):
        return []
    if database:
        stays.origin = {"database": database}
        left, right = (".".join(map(s.quote, s.origin["table"].split("."))) for s in (own, people))
    else:
        left, right = "stays", "patients"
        stays.origin = {"files": {left: own.origin["file"], right: people.origin["file"]}}
    selected = ", ".join(f"p.{own.quote(column.name)}" for column in added)
    stays.origin["query"] = (
        f"SELECT s.*, {selected} FROM {left} s "
        f"LEFT JOIN {right} p ON p.{own.quote(key.name)} = s.{own.quote(patient.name)}"
    )
    if born in added:
        stays.free.append(born)
        stays.give("born", born)
    return added


def link(table: Table, stays: Table) -> None:
    """Give the roles `stay` and `patient` to the columns that hold the stays' ids."""
    for role, other in (("stay", "patient"), ("patient", "stay")):
        if not (ids := stays.roles.get(role)):
            continue
        free = [c for c in table.free if not c.is_time and c.says(role) >= c.says(other)]
        # A bare `id` is each table's own.
        named = [c for c in free if c.says(role) or (_same_name(c, ids) and not c.is_key)]
        named = [
            c
            for c in named
            if c.within(ids) > 0.5 or (_same_name(c, ids) and _overlap(c, ids, stays.sample))
        ]
        enough = min(20, table.sample.rows / 2)
        alike = [c for c in free if len(c.values) >= enough and c.within(ids) > 0.9]
        if named:
            table.give(role, max(named, key=lambda c: (_same_name(c, ids), c.within(ids))))
        elif alike and not table.roles and not ids.is_number:
            table.give(role, alike[0], f"holds the ids in {ids.name}")
        elif alike and not table.roles and not any(c.says(other) for c in table.free):
            question = f"Does this column hold {role} ids? Its numbers may match by chance."
            table.confirm(role, alike[0], question, "name the one that does")


def _points_to(column: Column, key: Column) -> bool:
    return _same_name(column, key) or bool(column.says("stay") and column.within(key) > 0.5)


def _same_name(one: Column, other: Column) -> bool:
    return normalize_text(one.name) == normalize_text(other.name)


def _overlap(column: Column, ids: Column, of: Sample) -> bool:
    """Whether some ids are shared, or may be beyond the rows that were sampled."""
    return column.within(ids) > 0 or of.rows >= SAMPLED_ROWS
