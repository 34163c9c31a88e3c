"""A risk-adjusted comparison, written as tables and a page."""

from pathlib import Path

from fallrisk.profiling.adjustment.models import Adjustment
from fallrisk.profiling.adjustment.validation import Validation
from fallrisk.reports.adjustment_page import write_adjustment_page
from fallrisk.tables import write_table

PAGE = "report.html"
_TABLES = ("coefficients", "standard_coefficients", "units")
_LATER_TABLES = ("measures", "forecasts", "flags", "stability")


def files_written(folder: Path) -> list[Path]:
    names = [*_TABLES, *(f"later_{name}" for name in _LATER_TABLES)]
    return [folder / PAGE, *(folder / f"{name}.csv" for name in names)]


def write_adjustment(
    adjustment: Adjustment,
    folder: Path | str,
    validation: Validation | None = None,
    *,
    higher_is_better: bool = False,
) -> None:
    """`higher_is_better` is for a good outcome, such as survival. It changes the page's words."""
    folder = Path(folder)
    for name in _TABLES:
        write_table(getattr(adjustment, name), folder / f"{name}.csv")
    for name in _LATER_TABLES if validation else ():
        write_table(getattr(validation, name), folder / f"later_{name}.csv")
    write_adjustment_page(adjustment, folder / PAGE, validation, higher_is_better=higher_is_better)
