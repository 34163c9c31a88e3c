"""`fallrisk profile`: comparing wards or hospitals."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import fallrisk
from fallrisk import profiling, tables
from fallrisk.cli.arguments import SiteFiles, column_option, options_of
from fallrisk.cli.terminal import note, say, show
from fallrisk.errors import InputError, listing
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.regression import formulas

if TYPE_CHECKING:
    import pandas as pd

# Every table that a `profile` command may write.
_TABLES = (
    *("units", "groups", "overall", "priors", "prior_quantiles", "critical_counts", "tuning"),
    *("coefficients", "standard_coefficients", "ward_quarters", "account"),
    *("later_measures", "later_forecasts", "later_flags", "later_stability"),
)


Table = Annotated[Path, Argument(metavar="TABLE", help="CSV, Parquet or .xlsx, a row for a unit.")]
Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write.")]
Unit = Annotated[str, column_option("The ward or hospital.")]
Events = Annotated[str, column_option("The number of events.")]
Indicator = Annotated[str | None, column_option("The indicator, if the table has several.")]
Group = Annotated[str | None, column_option("The peer group. Units are compared within it.")]
Period = Annotated[str | None, column_option("The period, such as 2026-Q1.")]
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


def _cards(
    make: Callable[..., "profiling.Cards"],
    table: Path,
    out: Path,
    columns: dict[str, str],
    *,
    indicator: Indicator = None,
    group: Group = None,
    period: Period = None,
    prior: Prior = None,
    benchmark: Benchmark = None,
    target: Target = None,
    higher_is_better: Higher = False,
    halve_from: HalveFrom = 3,
    compare_priors: ComparePriors = False,
    min_patients: MinPatients = MIN_PATIENTS,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """The options and the work that the four kinds of report card share."""
    if prior and benchmark:
        raise InputError("A published benchmark is the prior. Give --prior or --benchmark.")
    chosen = profiling.Benchmark(*benchmark) if benchmark else prior
    cards = make(
        _read(table, out, encoding, columns),
        **columns,
        **({"prior": chosen} if chosen else {}),
        indicator=indicator,
        group=group,
        period=period,
        target=target,
        higher_is_better=higher_is_better,
        halve_from=halve_from,
    )
    note(cards.notes)
    written = fallrisk.write_cards(
        cards, out, compare_priors=compare_priors, page=not tables_only, min_patients=min_patients
    )
    counts = cards.units["verdict"].value_counts(sort=False)
    say(f"Cards: {listing(f'{count:,} {verdict}' for verdict, count in counts.items() if count)}.")
    _say_written(written, out)


@options_of(_cards)
def rates(
    table: Table,
    unit: Unit,
    events: Events,
    days: Annotated[str, column_option("Patient-days, or other days at risk.")],
    out: Out,
    **options: Any,
) -> None:
    """Report cards for events per 1,000 days, such as falls."""
    columns = {"unit": unit, "events": events, "days": days}
    _cards(profiling.rate_cards, table, out, columns, **options)


@options_of(_cards)
def proportions(
    table: Table,
    unit: Unit,
    events: Events,
    cases: Annotated[str, column_option("The number of cases, with or without the event.")],
    out: Out,
    **options: Any,
) -> None:
    """Report cards for a share of cases, such as those with a pressure ulcer."""
    columns = {"unit": unit, "events": events, "cases": cases}
    _cards(profiling.proportion_cards, table, out, columns, **options)


@options_of(_cards)
def ratios(
    table: Table,
    unit: Unit,
    events: Events,
    expected: Annotated[str, column_option("The number of events expected from the case mix.")],
    out: Out,
    **options: Any,
) -> None:
    """Report cards for observed over expected events."""
    columns = {"unit": unit, "events": events, "expected": expected}
    _cards(profiling.ratio_cards, table, out, columns, **options)


@options_of(_cards)
def means(
    table: Table,
    unit: Unit,
    mean: Annotated[str, column_option("The mean score.")],
    sd: Annotated[str, column_option("The standard deviation of the scores.")],
    respondents: Annotated[str, column_option("The number of scores.")],
    out: Out,
    higher_is_better: Higher = True,
    **options: Any,
) -> None:
    """Report cards for mean scores, such as job enjoyment."""
    columns = {"unit": unit, "mean": mean, "sd": sd, "respondents": respondents}
    _cards(profiling.mean_cards, table, out, columns, higher_is_better=higher_is_better, **options)


def outliers(
    table: Table,
    unit: Unit,
    events: Events,
    out: Out,
    cases: Annotated[str | None, column_option("The number of cases, for a proportion.")] = None,
    days: Annotated[str | None, column_option("Or days, for a rate per 1,000.")] = None,
    expected: Annotated[str | None, column_option("Or expected events, for a ratio.")] = None,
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
    confirmed: Annotated[
        str | None, column_option("A review's result: 1, 0, or empty if none.")
    ] = None,
    indicator: Indicator = None,
    group: Group = None,
    period: Period = None,
    higher_is_better: Higher = False,
    min_patients: MinPatients = MIN_PATIENTS,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Flag units that miss a target, by the naive, reporting and change rules."""
    _outliers(**locals())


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
    _say_written(written, out)


def adjusted(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="A row for each patient: CSV, Parquet or .xlsx.")
    ],
    formula: Annotated[str, Option(metavar="TEXT", help='Such as "died ~ age + sex + C(type)".')],
    unit: Unit,
    out: Out,
    later: Annotated[
        Path | None, Option(metavar="TABLE", help="Test the models on a later period's patients.")
    ] = None,
    min_cases: Annotated[int, Option(metavar="N", help="Leave out units with fewer cases.")] = 0,
    max_missing: Annotated[
        float, Option(metavar="SHARE", help="Leave out units with more outcomes missing.")
    ] = 1,
    transferred: Annotated[
        str | None, Option(metavar="TEST", help="Leave out these patients, as transferred out.")
    ] = None,
    max_transferred: Annotated[
        float, Option(metavar="SHARE", help="Leave out units with more patients transferred.")
    ] = 1,
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="TEST", help='Leave out patients: a yes/no column, or "age < 1". Repeatable.'
        ),
    ] = None,
    higher_is_better: Higher = False,
    min_patients: MinPatients = MIN_PATIENTS,
    tables_only: TablesOnly = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Compare hospitals or wards after allowing for their patients' risks."""
    from fallrisk.profiling.adjustment import summary, validation_summary

    tables.declare_files(outputs=_outputs(out))
    names = [unit, *formulas.parse_formula(formula).columns]
    rules = profiling.Eligibility(
        min_cases, max_missing, transferred, max_transferred, tuple(exclude or ())
    )
    patients = tables.read_table(table, names, encoding=encoding)
    adjustment = profiling.adjust(
        patients, formula, unit=unit, eligibility=rules, higher_is_better=higher_is_better
    )
    sentences, notes, validation = summary(adjustment), adjustment.notes, None
    if later:
        later_patients = tables.read_table(later, names, encoding=encoding)
        validation = profiling.validate_adjustment(
            patients, later_patients, formula, unit=unit, eligibility=rules
        )
        sentences, notes = sentences + validation_summary(validation), notes + validation.notes
    written = fallrisk.write_adjustment(
        adjustment, out, validation, page=not tables_only, min_patients=min_patients
    )
    note(notes)
    say("\n".join(sentences))
    _say_written(written, out)


def wards(
    sites: SiteFiles,
    out: Out,
    min_patients: MinPatients = MIN_PATIENTS,
    tables_only: TablesOnly = False,
) -> None:
    """Each ward's quarterly falls, injurious falls and falls against those expected."""
    tables.declare_files(outputs=_outputs(out))
    counts = fallrisk.ward_counts(sites)
    cards = profiling.compare_wards(counts.table)
    written = fallrisk.write_ward_cards(
        counts, cards, out, page=not tables_only, min_patients=min_patients
    )
    note(counts.notes)
    overall = cards["ratio_overall"]
    say(overall.name)
    names = {"unit": "ward", "events": "falls", "observed": "O/E", "estimate": "likely"}
    formats = {"ward": "", "falls": ",.0f", "expected": ",.1f"}
    formats |= dict.fromkeys(["O/E", "likely", "lower", "upper"], ".2f") | {"verdict": ""}
    show(overall.units.rename(columns=names), formats)
    _say_written(written, out)


def _read(table: Path, out: Path, encoding: str, options: dict[str, Any]) -> "pd.DataFrame":
    tables.declare_files(outputs=_outputs(out))
    columns = [options["unit"], options.get("events") or options["mean"]]
    return tables.read_table(table, columns, encoding=encoding)


def _outputs(out: Path) -> list[Path]:
    return [*(out / f"{name}.csv" for name in _TABLES), out / "report.html"]


def _say_written(written: list[Path], out: Path) -> None:
    if stale := [path.name for path in _outputs(out) if path.exists() and path not in written]:
        note([f"Left in {out} from another run: {listing(stale)}."])
    say(f"Wrote {listing(path.name for path in written)} in {out}.")


UNIT_COMMANDS = (rates, proportions, ratios, means, outliers)
