"""`fallrisk profile`: report cards and outlier rules, from a table with a row for each unit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import fallrisk
from fallrisk import profiling
from fallrisk.cli.arguments import protect_inputs
from fallrisk.cli.terminal import note, say
from fallrisk.errors import InputError, listing

if TYPE_CHECKING:
    import pandas as pd

# Every table that a `profile` command may write.
_TABLES = (
    *("units", "groups", "overall", "priors", "prior_quantiles", "critical_counts", "tuning"),
    *("coefficients", "standard_coefficients", "ward_quarters", "account"),
    *("later_measures", "later_forecasts", "later_flags", "later_stability"),
)


def _column(about: str) -> Any:
    return Option(metavar="COLUMN", help=about)


Table = Annotated[Path, Argument(metavar="TABLE", help="CSV, Parquet or .xlsx, a row for a unit.")]
Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write.")]
Unit = Annotated[str, _column("The ward or hospital.")]
Events = Annotated[str, _column("The number of events.")]
Indicator = Annotated[str | None, _column("The indicator, if the table has several.")]
Group = Annotated[str | None, _column("The peer group. Units are compared within it.")]
Period = Annotated[str | None, _column("The period, such as 2026-Q1.")]
Prior = Annotated[
    Literal["hierarchical", "full", "moment", "corrected", "flat"] | None,
    Option(help="How units borrow from their peers. Default: hierarchical."),
]
Benchmark = Annotated[
    tuple[float, float] | None,
    Option(metavar="MEAN VARIANCE", help="Published figures, to stand in for the peers."),
]
Target = Annotated[
    float | None, Option(metavar="VALUE", help="Compare with this. Default: the peers' average.")
]
Higher = Annotated[bool, Option("--higher-is-better/--lower-is-better", help="Which way is good.")]
HalveFrom = Annotated[
    int, Option(min=2, metavar="N", help="Smoothing halves the past from the Nth period on.")
]
ComparePriors = Annotated[
    bool, Option("--compare-priors", help="Add each prior's DIC, p-value, flags and Q-Q check.")
]
TablesOnly = Annotated[bool, Option("--tables-only", help="Leave out the HTML report.")]
MinPatients = Annotated[
    int, Option(min=1, metavar="N", help="The report shows no smaller count, apart from 0.")
]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of a CSV table.")]


def rates(
    table: Table,
    unit: Unit,
    events: Events,
    days: Annotated[str, _column("Patient-days, or other days at risk.")],
    out: Out,
    indicator: Indicator = None,
    group: Group = None,
    period: Period = None,
    prior: Prior = None,
    benchmark: Benchmark = None,
    target: Target = None,
    higher_is_better: Higher = False,
    halve_from: HalveFrom = 3,
    compare_priors: ComparePriors = False,
    min_patients: MinPatients = 5,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Report cards for events per 1,000 days, such as falls."""
    _cards(profiling.rate_cards, **locals())


def proportions(
    table: Table,
    unit: Unit,
    events: Events,
    cases: Annotated[str, _column("The number of cases, with or without the event.")],
    out: Out,
    indicator: Indicator = None,
    group: Group = None,
    period: Period = None,
    prior: Prior = None,
    benchmark: Benchmark = None,
    target: Target = None,
    higher_is_better: Higher = False,
    halve_from: HalveFrom = 3,
    compare_priors: ComparePriors = False,
    min_patients: MinPatients = 5,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Report cards for a share of cases, such as those with a pressure ulcer."""
    _cards(profiling.proportion_cards, **locals())


def ratios(
    table: Table,
    unit: Unit,
    events: Events,
    expected: Annotated[str, _column("The number of events expected from the case mix.")],
    out: Out,
    indicator: Indicator = None,
    group: Group = None,
    period: Period = None,
    prior: Prior = None,
    benchmark: Benchmark = None,
    target: Target = None,
    higher_is_better: Higher = False,
    halve_from: HalveFrom = 3,
    compare_priors: ComparePriors = False,
    min_patients: MinPatients = 5,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Report cards for observed over expected events."""
    _cards(profiling.ratio_cards, **locals())


def means(
    table: Table,
    unit: Unit,
    mean: Annotated[str, _column("The mean score.")],
    sd: Annotated[str, _column("The standard deviation of the scores.")],
    respondents: Annotated[str, _column("The number of scores.")],
    out: Out,
    indicator: Indicator = None,
    group: Group = None,
    period: Period = None,
    prior: Prior = None,
    benchmark: Benchmark = None,
    target: Target = None,
    higher_is_better: Higher = True,
    halve_from: HalveFrom = 3,
    compare_priors: ComparePriors = False,
    min_patients: MinPatients = 5,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Report cards for mean scores, such as job enjoyment."""
    _cards(profiling.mean_cards, **locals())


def outliers(
    table: Table,
    unit: Unit,
    events: Events,
    out: Out,
    cases: Annotated[str | None, _column("The number of cases, for a proportion.")] = None,
    days: Annotated[str | None, _column("Or days, for a rate per 1,000.")] = None,
    expected: Annotated[str | None, _column("Or expected events, for a ratio.")] = None,
    target: Annotated[
        str | None,
        Option(
            metavar="VALUE|COLUMN",
            help="The worst acceptable value. Default: the peers' pooled value.",
        ),
    ] = None,
    quantile: Annotated[
        float | None, Option(metavar="SHARE", help="Or take this quantile of peers as the target.")
    ] = None,
    alpha: Annotated[
        float, Option(metavar="P", help="Report if the chance of meeting the target is below this.")
    ] = 0.05,
    omega: Annotated[
        float, Option(metavar="N", help="Change care if more events than this are avoidable.")
    ] = 2,
    confirmed: Annotated[str | None, _column("A review's result: 1, 0, or empty if none.")] = None,
    indicator: Indicator = None,
    group: Group = None,
    period: Period = None,
    higher_is_better: Higher = False,
    min_patients: MinPatients = 5,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Flag units that miss a target, by the naive, reporting and change rules."""
    _outliers(**locals())


def outputs(out: Path) -> list[Path]:
    return [*(out / f"{name}.csv" for name in _TABLES), out / "report.html"]


def say_written(written: list[Path], out: Path) -> None:
    if stale := [path.name for path in outputs(out) if path.exists() and path not in written]:
        note([f"Left in {out} from another run: {listing(stale)}."])
    say(f"Wrote {listing(path.name for path in written)} in {out}.")


def _cards(
    make: Callable[..., profiling.Cards],
    table: Path,
    out: Path,
    prior: str | None,
    benchmark: tuple[float, float] | None,
    compare_priors: bool,
    min_patients: int,
    tables_only: bool,
    encoding: str,
    **options: Any,
) -> None:
    if prior and benchmark:
        raise InputError("A published benchmark is the prior. Give --prior or --benchmark.")
    if chosen := profiling.Benchmark(*benchmark) if benchmark else prior:
        options["prior"] = chosen
    cards = make(_read(table, out, encoding, options), **options)
    note(cards.notes)
    written = fallrisk.write_cards(
        cards, out, compare_priors=compare_priors, page=not tables_only, min_patients=min_patients
    )
    counts = cards.units["verdict"].value_counts(sort=False)
    say(f"Cards: {listing(f'{count:,} {verdict}' for verdict, count in counts.items() if count)}.")
    say_written(written, out)


def _outliers(
    table: Path, out: Path, min_patients: int, tables_only: bool, encoding: str, **options: Any
) -> None:
    with suppress(TypeError, ValueError):  # then it is absent, or names a column
        options["target"] = float(options["target"])
    found = profiling.find_outliers(_read(table, out, encoding, options), **options)
    note(found.notes)
    written = fallrisk.write_outliers(found, out, page=not tables_only, min_patients=min_patients)
    flags = found.units[["naive", "reporting", "change"]].sum()
    say(f"Flags: {listing(f'{count:,} by the {rule} rule' for rule, count in flags.items())}.")
    say_written(written, out)


def _read(table: Path, out: Path, encoding: str, options: dict[str, Any]) -> pd.DataFrame:
    from fallrisk.tables import read_table

    protect_inputs(outputs(out), [table])
    columns = [options["unit"], options.get("events") or options["mean"]]
    return read_table(table, columns, encoding=encoding)


COMMANDS = (rates, proportions, ratios, means, outliers)
