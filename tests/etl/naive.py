"""docs/windows.md, one window and one row at a time. It shares no code with fallrisk.

A hospital is a dict of settings and of tables, each a list of rows. A time cell is a datetime
(local, or with an offset), a date, or None.
"""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

DAY, SECOND = timedelta(days=1), timedelta(seconds=1)
DAWN, DOOM = datetime(1900, 1, 1, tzinfo=UTC), datetime(2400, 1, 1, tzinfo=UTC)
INJURIES = [None, "none", "minor", "moderate", "major", "death"]
ITEMS = ["history", "agitation", "vision", "toileting", "mobility"]
BANDS, HISTORY_SPAN = ("low", "medium", "high"), timedelta(hours=73)
SOURCES, REPORTS = ("notes", "orders", "coded"), ("incidents", "review")


class Rule(NamedTuple):
    rule: str
    states: tuple
    holds: timedelta | None = DAY
    after_stop: timedelta = timedelta(0)
    absent_is_no: bool = False


RULES = {
    "benzodiazepine": Rule("any", ("no", "yes"), after_stop=DAY, absent_is_no=True),
    "cancer": Rule("any", ("no", "yes"), holds=None, absent_is_no=True),
    "gait": Rule("latest", ("normal", "weak", "impaired"), holds=3 * DAY),
    "dizziness": Rule("worst", ("no", "yes")),
    "toilet_visits": Rule("count", ("under_4", "from_4", "from_8"), absent_is_no=True),
}
# What each (code, value) says: a state's position, or points.
MEANINGS = {
    ("BZD", ""): ("benzodiazepine", 1),
    ("BZD", "no"): ("benzodiazepine", 0),
    ("CA", ""): ("cancer", 1),
    ("GAIT", "normal"): ("gait", 0),
    ("GAIT", "weak"): ("gait", 1),
    ("GAIT", "impaired"): ("gait", 2),
    ("DIZZY", ""): ("dizziness", 1),
    ("DIZZY", "no"): ("dizziness", 0),
    ("WC", ""): ("toilet_visits", 1),
    ("WC", "no"): ("toilet_visits", 0),
    **{("TOTAL", str(n)): ("stratify", n) for n in (0, 1, 3)},
    **{(item, str(n)): (item, n) for item in ITEMS for n in (0, 1)},
}
# The codes that the map has lines for.
CODES = {
    "notes": {code for code, _ in MEANINGS},
    "orders": {"BZD", "GAIT", "WC"},
    "coded": {"CA"},
}


class Span(NamedTuple):
    start: datetime
    end: datetime


def instant(local, zone):
    """The later of a repeated time, and the end of the gap for a skipped one."""
    while True:
        moment = local.replace(tzinfo=ZoneInfo(zone), fold=1).astimezone(UTC)
        if on_the_clock(moment, zone) == local:
            return moment
        local = local.replace(second=0) + timedelta(minutes=1)


def on_the_clock(moment, zone):
    return moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None)


def whole_day(day, zone):
    midnight = datetime.combine(day, time())
    return Span(instant(midnight, zone), instant(midnight + DAY, zone))


def span(cell, zone):
    if not isinstance(cell, datetime):
        return whole_day(cell, zone)
    moment = cell.astimezone(UTC) if cell.tzinfo else instant(cell, zone)
    return Span(moment, moment)


def are_dates(midnights, minutes):
    if not minutes:
        return True
    cells = midnights + minutes.total()
    seen, due = midnights / cells, 1.5 * max(max(minutes.values()) - 1, 0.25) / cells
    if seen <= due:
        return False
    return (due / seen) ** midnights * ((1 - due) / (1 - seen)) ** minutes.total() < 0.01


def read(rows, zone):
    """Rows with a span for each time. Midnights far beyond chance are dates."""
    rows = [dict(row) for row in rows]
    for column in {name for row in rows for name, cell in row.items() if isinstance(cell, date)}:
        timed, midnights, minutes = [row for row in rows if row[column]], [], Counter()
        for row in timed:
            cell = row[column]
            local = on_the_clock(cell, zone) if getattr(cell, "tzinfo", None) else cell
            if isinstance(local, datetime) and local.time() == time():
                midnights.append((row, local))
            elif isinstance(local, datetime):
                minutes[local.hour, local.minute] += 1
            row[column] = span(cell, zone)
        if are_dates(len(midnights), minutes):
            for row, day in midnights:
                row[column] = whole_day(day, zone)
    return rows


def first_moment(span):
    return span.start + SECOND * (span.start < span.end)


def last_moment(span):
    return span.end - SECOND * (span.start < span.end)


class Naive:
    def __init__(self, hospital):
        self.hospital, self.zone = hospital, hospital["zone"]
        self.tables = {
            name: read(hospital[name], self.zone)
            for name in ("stays", "transfers", *SOURCES, *REPORTS)
        }
        self.stays = {
            row["stay"]: row
            | {
                "in": row["admitted"].end,
                "out": row["discharged"].end if row["discharged"] else DOOM,
            }
            for row in self.tables["stays"]
        }
        self.stays = {name: stay for name, stay in self.stays.items() if stay["in"] <= stay["out"]}

    def of(self, table, stay):
        return [row for row in self.tables[table] if row["stay"] == stay["stay"]]

    def days(self, period):
        first, last = period.get("from"), period.get("until")
        return Span(
            whole_day(first, self.zone).start if first else DAWN,
            whole_day(last, self.zone).end if last else DOOM,
        )

    def known(self, table, row):
        times = [row[role].end for role in ("time", "recorded") if row.get(role)]
        if table == "coded":
            stay = self.stays.get(row["stay"], {"in": DOOM, "out": DOOM})
            times.append(stay["in" if self.hospital["known_at"] == "admission" else "out"])
        return max(times)

    def windows(self):
        """Each window in the cohort by (stay, t), and the keys of those outside it."""
        inside, outside = {}, set()
        for name, stay in self.stays.items():
            schedule, falls = self.schedule(stay), self.falls(stay)
            for t, end in schedule.items():
                period = self.days(self.hospital["period"])
                if not period.start <= t < period.end:
                    continue
                ward = self.path(stay, t)[-1][1]
                wards = self.hospital["cohort_wards"]
                if self.age(stay, t) < 18 or (wards and ward not in wards):
                    outside.add((name, t))
                    continue
                label = self.label(stay, t, end, falls)
                counted = [
                    fall["injury"]
                    for fall in falls
                    if label == "yes"
                    and t < fall["time"] <= end
                    and fall["reported"]
                    and not any(t < later < fall["time"] for later in schedule)
                ]
                inside[name, t] = self.inputs(stay, t) | {
                    "ward": ward,
                    "end": end,
                    "fall": label,
                    "falls": len(counted),
                    "injury": max(counted, key=INJURIES.index, default=None),
                }
        return inside, outside

    def published(self):
        """Each window of the published protocol, by (stay, t)."""
        kept, scheduled = {}, self.windows()[0]
        period, wards = self.days(self.hospital["period"]), self.hospital["cohort_wards"]
        for name, stay in self.stays.items():
            if stay["out"] - stay["in"] < DAY or "yes" in (stay["died"], stay["resuscitated"]):
                continue
            if not (falls := self.falls(stay)):
                kept |= {k: row for k, row in scheduled.items() if k[0] == name and row["fall"]}
                continue
            t = min(fall["time"] for fall in falls) - SECOND
            if (
                max(stay["in"], period.start) <= t < period.end
                and self.age(stay, t) >= 18
                and (not wards or self.path(stay, t)[-1][1] in wards)
                and self.label(stay, t, t + SECOND, falls)
            ):
                kept[name, t] = self.inputs(stay, t) | {"fall": "yes"}
        return kept

    def schedule(self, stay):
        """The end of each of a stay's windows, by its prediction time."""
        plan, ends = self.hospital["schedule"], {}
        if plan["after_admission"] is not None:
            t = stay["in"] + plan["after_admission"]
            ends[t] = instant(on_the_clock(t, self.zone) + plan["length"], self.zone)
        local = datetime.combine(stay["in"].date() - 2 * DAY, plan["scoring_hour"])
        while local.date() < stay["in"].date() + 12 * DAY:
            ends[instant(local, self.zone)] = instant(local + plan["length"], self.zone)
            local += plan["stride"]
        return {
            t: min(end, stay["out"]) for t, end in ends.items() if stay["in"] <= t < stay["out"]
        }

    def path(self, stay, t=None):
        """The (since, ward) of each of a stay's places: as they were, or as news of them came."""
        moves = sorted(
            (row["time"].end, self.known("transfers", row), row["ward"])
            for row in self.of("transfers", stay)
        )
        if t is None:
            return [*({DAWN: stay["ward"]} | {since: ward for since, _, ward in moves}).items()]
        news = sorted({known for _, known, _ in moves if known <= t})
        latest = [(now, max(move for move in moves if move[1] <= now)[2]) for now in news]
        return [(DAWN, stay["ward"]), *latest]

    def on_wards(self, path, wards, start, end):
        """Whether the patient was on these wards from `start` to `end`, both included."""
        leaving = [since for since, _ in path[1:]] + [DOOM]
        return not wards or all(
            ward in wards
            for (since, ward), left in zip(path, leaving, strict=True)
            if since <= end and left > start
        )

    def age(self, stay, t):
        born, today = (on_the_clock(moment, self.zone) for moment in (stay["born"].start, t))
        return today.year - born.year - ((today.month, today.day) < (born.month, born.day))

    def inputs(self, stay, t):
        day, age, path = (t - stay["in"]) // DAY + 1, self.age(stay, t), self.path(stay, t)
        moved = any(
            before is not None and before != ward and t - since < DAY and since > stay["in"]
            for (_, before), (since, ward) in pairwise(path)
        )
        return {name: self.state(name, stay, t) for name in RULES} | {
            "sex": {"F": "female", "M": "male"}.get(stay["sex"]),
            "age": cut(age, (50, 65, 80), ("under_50", "from_50", "from_65", "from_80")),
            "day_of_stay": cut(
                day, (2, 4, 8), ("day_1", "days_2_to_3", "days_4_to_7", "from_day_8")
            ),
            "transferred": "yes" if moved else "no",
            "earlier_fall": self.earlier_fall(stay, t),
            "stratify": self.band(stay, t),
            **{f"{n}_lately": self.lately(n, stay, t) for n in ("stratify", "gait", "dizziness")},
            "years": age,
            "tool_score": self.total(stay, t, None),
        }

    def lately(self, name, stay, t):
        def still_stands(then):
            parts, holds = ([name], RULES[name].holds) if name in RULES else ([name, *ITEMS], DAY)
            return all(
                list(self.holding(part, stay, then, holds))
                == list(self.holding(part, stay, then, holds, withdrawn_by=t))
                for part in parts
            )

        times = [then for then in self.schedule(stay) if t - HISTORY_SPAN <= then < t]
        seen = [
            self.state(name, stay, then) if name in RULES else self.band(stay, then)
            for then in (t, *filter(still_stands, times))
        ]
        states = RULES[name].states if name in RULES else BANDS
        return max(filter(None, seen), key=states.index, default=None)

    def holding(self, name, stay, t, holds, after_stop=timedelta(0), withdrawn_by=None):
        """Each record that holds at t. The last item tells apart those with only a date."""
        for source in SOURCES:
            for row in self.of(source, stay):
                concept, meaning = MEANINGS.get((row["code"], row["value"]), (None, None))
                if concept != name or row["code"] not in CODES[source] or row["status"] != "done":
                    continue
                happened = row["time"].end if row.get("time") else stay["in"]
                if "stop" not in row:
                    expired = holds is not None and t - happened >= holds
                elif row["stop"] is None:
                    expired = False
                else:
                    begun = row["stop"].end >= first_moment(row["time"])
                    expired = t >= row["stop"].end + after_stop * begun and (
                        not row["stop_recorded"] or row["stop_recorded"].end <= t
                    )
                known = self.known(source, row)
                withdrawn = self.withdrawn(source, row, stay, withdrawn_by or t)
                if known <= t and not expired and not withdrawn:
                    dated = bool(row.get("time")) and row["time"].start < happened
                    yield happened, known, meaning, source, id(row) if dated else 0

    def withdrawn(self, source, row, stay, t):
        def recorded(version):
            return (version["recorded"] or version["time"]).end

        if row.get("retracted") and row["retracted"].end <= t:
            return True
        return bool(row.get("id")) and any(
            other["id"] == row["id"]
            and recorded(other) > recorded(row)
            and self.known(source, other) <= t
            for other in self.of(source, stay)
        )

    def state(self, name, stay, t):
        rule = RULES[name]
        held = list(self.holding(name, stay, t, rule.holds, rule.after_stop))
        if not held:
            covered = rule.absent_is_no and any(self.covers(s, name, stay, t) for s in SOURCES)
            covered = covered and not any(self.is_down(s, name, stay, t) for s in SOURCES)
            return rule.states[0] if covered else None
        if rule.rule == "count":
            visits = {record for record in held if record[2]}
            return cut(len(visits), (1, 2), rule.states)
        if rule.rule == "latest":
            return rule.states[max(held)[2]]
        return rule.states[max(record[2] for record in held)]

    def total(self, stay, t, holds):
        total, *items = (
            max(self.holding(name, stay, t, holds), default=None) for name in ("stratify", *ITEMS)
        )
        if all(items) and (not total or any(item[0] > total[0] for item in items)):
            return sum(item[2] for item in items)
        return total and total[2]

    def band(self, stay, t):
        total = self.total(stay, t, DAY)
        return None if total is None else cut(total, (1, 2), BANDS)

    def covers(self, source, name, stay, t):
        covers, holds = self.hospital["covers"][source], RULES[name].holds
        since = max(stay["in"], t - holds) if holds else stay["in"]
        in_use = self.days(covers)
        rows = [row for row in self.tables[source] if row["status"] == "done"]
        ages = [t - self.known(source, row) for row in rows]
        return (
            any(MEANINGS[key][0] == name for key in MEANINGS if key[0] in CODES[source])
            and (source != "coded" or self.hospital["known_at"] == "admission")
            and in_use.start <= since
            and t <= in_use.end
            and self.on_wards(self.path(stay, t), covers["wards"], since, t)
            and (
                covers["stays"] == "all"
                or any(self.known(source, row) <= t for row in rows if row["stay"] == stay["stay"])
            )
            and (
                covers["silence"] == "any"
                or any(timedelta(0) <= age < covers["silence"] for age in ages)
            )
        )

    def place(self, row):
        """The stay that a report names if that was open, or else its patient's last that was."""

        def was_open(stay):
            begun = last_moment(row["time"]) >= stay["admitted"].start
            return begun and first_moment(row["time"]) <= stay["out"]

        if not (named := self.stays.get(row["stay"])) or was_open(named):
            return named
        others = [stay for stay in self.same_patient(named) if was_open(stay)]
        return max(others, key=lambda stay: (stay["admitted"].start, stay["stay"]), default=None)

    def same_patient(self, stay):
        return [other for other in self.stays.values() if other["patient"] == stay["patient"]]

    def is_down(self, source, name, stay, t):
        covers = self.hospital["covers"][source]
        rows = [row for row in self.tables[source] if row["status"] == "done"]
        ages = [t - self.known(source, row) for row in rows]
        return (
            any(MEANINGS[key][0] == name for key in MEANINGS if key[0] in CODES[source])
            and (source != "coded" or self.hospital["known_at"] == "admission")
            and self.days(covers).start <= t <= self.days(covers).end
            and self.on_wards(self.path(stay, t), covers["wards"], t, t)
            and covers["silence"] != "any"
            and not any(timedelta(0) <= age < covers["silence"] for age in ages)
        )

    def reports(self, stay):
        return [
            row | {"source": source}
            for source in REPORTS
            for row in self.tables[source]
            if self.place(row) is stay
        ]

    def earlier_fall(self, stay, t):
        for row in self.reports(stay):
            if self.known("falls", row) <= t and not (
                row["retracted"] and row["retracted"].end <= t
            ):
                return "yes"
        complete = self.hospital["complete"]
        watched = stay["in"] >= self.days(complete).start and self.on_wards(
            self.path(stay, t), complete["wards"], stay["in"], t
        )
        return "no" if watched else None

    def falls(self, stay):
        def in_order(row):
            return row["time"].start != row["time"].end, row["time"].start, row["source"]

        def is_of(fall, row):
            start, end = row["time"]
            if row["source"] in fall["by"]:
                return fall["by"][row["source"]] == row["time"]
            if start != end:
                return start <= fall["span"].start < end
            return start - fall["span"].start <= self.hospital["merge_within"]

        falls = []
        for row in sorted(self.reports(stay), key=in_order):
            if row["retracted"]:
                continue
            repeats = [fall for fall in falls if fall["by"].get(row["source"]) == row["time"]]
            same = repeats or [fall for fall in falls if is_of(fall, row)]
            if not same:
                falls.append({"span": row["time"], "by": {}, "injury": None})
            fall = same[-1] if same else falls[-1]
            fall["by"][row["source"]] = row["time"]
            fall["injury"] = max(fall["injury"], row["injury"], key=INJURIES.index)
        for fall in falls:
            fall["time"] = first_moment(fall["span"])
            at, wards = fall["time"] - SECOND, self.hospital["complete"]["wards"]
            fall["reported"] = self.on_wards(self.path(stay), wards, at, at)
        return falls

    def label(self, stay, t, end, falls):
        complete = self.hospital["complete"]
        if t < self.days(complete).start or end > self.days(complete).end:
            return None
        if any(t < fall["time"] <= end and fall["reported"] for fall in falls):
            return "yes"
        spans = [fall["span"] for other in self.same_patient(stay) for fall in self.falls(other)]
        if any(t < last_moment(span) and first_moment(span) <= end for span in spans):
            return None
        named = [row for source in REPORTS for row in self.of(source, stay)]
        if any(not row["retracted"] and not self.place(row) for row in named):
            return None
        return "no" if self.on_wards(self.path(stay), complete["wards"], t, end - SECOND) else None


def cut(number, cuts, states):
    return states[sum(number >= start for start in cuts)]
